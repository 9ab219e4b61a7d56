package macpkg

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/macpkg/xar"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

const (
	// maxXML bounds a Distribution or PackageInfo. Decoding takes many times its size.
	maxXML = 4 << 20
	// maxPage bounds a text that Installer shows.
	maxPage = 16 << 20
	// maxComponents is several times what office suites have.
	maxComponents = 1000
)

// Read reads a product archive or a component package, and checks every member.
func Read(ctx context.Context, from io.ReaderAt, size int64, options artifact.ReadOptions) (*artifact.Artifact, error) {
	archive, err := xar.Open(from, size)
	if err != nil {
		return nil, err
	}
	r := &reader{
		ctx: ctx, result: &artifact.Artifact{Format: artifact.Pkg}, unread: map[string]*xar.Member{},
		holdable: 2 * unpack.MaxMetadata,
	}
	r.in = unpack.New(ctx, r.result, size, options.Visit)
	if !archive.DigestMatches {
		r.in.Corrupt("the table of contents", "it does not match its recorded digest")
	}
	r.result.Signature = checkSignature(archive, options.Keyring)
	if err := r.index(archive.Members, size); err != nil {
		return nil, err
	}
	if r.unread[distributionMember] != nil {
		err = r.readProduct()
	} else {
		err = r.readComponent("")
	}
	if err != nil {
		return nil, err
	}
	for _, member := range archive.Members {
		if !member.Attribute && r.unread[member.Path] == nil {
			continue
		}
		if err := r.check(member, func(io.Reader) error { return nil }); err != nil {
			return nil, err
		}
	}
	return r.result, nil
}

type reader struct {
	ctx    context.Context
	result *artifact.Artifact
	in     *unpack.Reader
	unread map[string]*xar.Member
	// holdable is how many more bytes of metadata and scripts may be read whole.
	holdable int64
}

func (r *reader) index(members []*xar.Member, size int64) error {
	expandable := unpack.ExpansionAllowance + unpack.MaxExpansion*size
	for _, member := range members {
		if member.Size() < 0 {
			return fmt.Errorf("the member %q has a negative size", member.Path)
		}
		if expandable -= member.Cost(); expandable < 0 {
			return fmt.Errorf("its members expand to more than the limit of %d GiB plus %d times its size",
				unpack.ExpansionAllowance>>30, unpack.MaxExpansion)
		}
		if member.Attribute {
			continue
		}
		if r.unread[member.Path] != nil {
			return fmt.Errorf("it has two members named %q", member.Path)
		}
		r.unread[member.Path] = member
	}
	return nil
}

// check reads a member, and records a wrong digest as a defect.
func (r *reader) check(member *xar.Member, consume func(io.Reader) error) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	delete(r.unread, member.Path)
	err := member.Read(r.ctx, consume)
	if errors.Is(err, xar.ErrMismatch) {
		r.in.Corrupt(member.Path, err.Error())
		if signature := &r.result.Signature; signature.Status != artifact.Unsigned {
			signature.Status, signature.Detail = artifact.Broken, member.Path+" was changed after signing"
		}
		return nil
	}
	return err
}

// hold reads something whole, within its own limit and the package's.
func (r *reader) hold(content io.Reader, name string, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
	}
	if r.holdable -= size; r.holdable < 0 {
		return nil, fmt.Errorf("its metadata and scripts add up to more than the limit of %d MiB", 2*unpack.MaxMetadata>>20)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(content, data); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return data, nil
}

func (r *reader) readWhole(member *xar.Member, limit int64) (data []byte, err error) {
	err = r.check(member, func(content io.Reader) error {
		data, err = r.hold(content, member.Path, member.Size(), limit)
		return err
	})
	return data, err
}

func readXML[T any](r *reader, name string) (*T, error) {
	if r.unread[name] == nil {
		return nil, fmt.Errorf("it is no installer package: it has no %s", name)
	}
	text, err := r.readWhole(r.unread[name], maxXML)
	if err != nil {
		return nil, err
	}
	document := new(T)
	if err := xml.Unmarshal(text, document); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return document, nil
}

func (r *reader) readProduct() error {
	product, err := readXML[distribution](r, distributionMember)
	if err != nil {
		return err
	}
	facts := product.facts()
	r.result.Product = facts
	texts := []**artifact.Resource{&facts.Welcome, &facts.License, &facts.Conclusion}
	for i, shown := range product.pages() {
		if *texts[i], err = r.readPage(shown); err != nil {
			return err
		}
	}
	directories, err := r.componentsOf(product)
	if err != nil {
		return err
	}
	for _, directory := range directories {
		if err := r.readComponent(directory); err != nil {
			return err
		}
	}
	return nil
}

// componentsOf lists the directories that a product installs, in its order.
func (r *reader) componentsOf(product *distribution) ([]string, error) {
	var directories []string
	for _, location := range product.locations() {
		name := strings.TrimPrefix(strings.TrimPrefix(location, "#"), "file:")
		if unescaped, err := url.PathUnescape(name); err == nil && r.unread[path.Join(name, infoMember)] == nil {
			name = unescaped
		}
		if name = path.Clean(name); r.unread[path.Join(name, infoMember)] == nil {
			return nil, fmt.Errorf("its Distribution installs %.200q, which is no component inside it", location)
		}
		if len(directories) == maxComponents {
			return nil, fmt.Errorf("it has more than the limit of %d components", maxComponents)
		}
		if !slices.Contains(directories, name) {
			directories = append(directories, name)
		}
	}
	if len(directories) == 0 {
		return nil, errors.New("its Distribution installs no component")
	}
	return directories, nil
}

// readPage finds a text, in English if it comes in several languages.
func (r *reader) readPage(shown *page) (*artifact.Resource, error) {
	if shown == nil {
		return nil, nil
	}
	for _, language := range []string{"", "en.lproj", "English.lproj"} {
		if member := r.unread[path.Join(resourceDir, language, shown.File)]; member != nil {
			data, err := r.readWhole(member, maxPage)
			return &artifact.Resource{Name: shown.File, Data: data}, err
		}
	}
	return nil, nil
}
