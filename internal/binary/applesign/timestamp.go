package applesign

import (
	"context"
	"crypto"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/sassoftware/relic/v8/lib/pkcs7"
	"github.com/sassoftware/relic/v8/lib/pkcs9"
)

const (
	timestampTimeout = 30 * time.Second
	maxTimestampSize = 1 << 20
	// A release asks for hundreds of timestamps, so one lost request must not end it.
	timestampAttempts = 3
	timestampPause    = 500 * time.Millisecond
)

// timestamp has an RFC 3161 server vouch for the time of a signature.
func timestamp(ctx context.Context, server string, signature []byte) (*pkcs7.ContentInfoSignedData, error) {
	sum := sha256.Sum256(signature)
	for attempt := 1; ; attempt++ {
		query, request, err := pkcs9.NewRequest(server, crypto.SHA256, sum[:])
		if err != nil {
			return nil, err
		}
		reply, transient, err := exchange(request.WithContext(ctx))
		if transient && attempt < timestampAttempts {
			select {
			case <-time.After(time.Duration(attempt) * timestampPause):
				continue
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		var token *pkcs7.ContentInfoSignedData
		if err == nil {
			token, err = guarded(func() (*pkcs7.ContentInfoSignedData, error) { return query.ParseResponse(reply) })
		}
		if err != nil {
			// Only the host is named: the rest of a URL may hold a password or token.
			return nil, fmt.Errorf("getting a timestamp from %s: %w", request.URL.Host, err)
		}
		return token, nil
	}
}

func exchange(request *http.Request) (reply []byte, transient bool, err error) {
	client := http.Client{
		Timeout: timestampTimeout,
		// The recipe names the one server that is asked.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if withURL, is := errors.AsType[*url.Error](err); is {
		return nil, true, withURL.Err
	} else if err != nil {
		return nil, true, err
	}
	defer response.Body.Close()
	if status := response.StatusCode; status != http.StatusOK {
		return nil, status >= 500 || status == http.StatusTooManyRequests,
			fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	}
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxTimestampSize))
	return reply, err != nil, err
}

// guarded turns the panics that the CMS library has on missing fields into errors.
func guarded[T any](parse func() (T, error)) (value T, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the CMS data is malformed")
		}
	}()
	return parse()
}
