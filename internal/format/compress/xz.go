package compress

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/mikelolasagasti/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/pkgtool/pkgtool/internal/format/ordered"
)

const (
	// lzmaLevel is the xz preset with the same dictionary. The encoder has no levels.
	lzmaLevel      = 2
	lzmaDictionary = 2 << 20
	xzBlockSize    = 2 * lzmaDictionary
	// maxXZCores bounds memory, at about 60 MiB for each.
	maxXZCores = 4

	xzMagic = "\xfd7zXZ\x00"
	// xzFlags selects CRC-32 as each block's check.
	xzFlags = "\x00\x01"
)

// xzWriter writes independent blocks in one stream, as xz --threads does. The
// library's own container is written on one core.
type xzWriter struct {
	blockWriter
	out     io.Writer
	blocks  uint64
	records []byte
}

func newXZWriter(out io.Writer) (io.WriteCloser, error) {
	w := &xzWriter{out: out}
	w.blockWriter = newBlockWriter(xzBlockSize, 0, ordered.New(ordered.Cores(maxXZCores)-1, packLZMA2, w.emit))
	_, err := out.Write(append([]byte(xzMagic), withCRC([]byte(xzFlags))...))
	return w, err
}

func packLZMA2(b *block) error {
	encoder, err := lzma.Writer2Config{DictCap: lzmaDictionary}.NewWriter2(&b.packed)
	if err != nil {
		return err
	}
	if _, err := encoder.Write(b.plain); err != nil {
		return err
	}
	return encoder.Close()
}

func (w *xzWriter) emit(b *block) error {
	if len(b.plain) == 0 {
		return nil
	}
	const headerWords, lzma2Filter, propertiesSize = 2, 0x21, 1
	header := withCRC([]byte{headerWords, 0, lzma2Filter, propertiesSize, lzma.EncodeDictCap(lzmaDictionary), 0, 0, 0})
	w.blocks++
	w.records = binary.AppendUvarint(w.records, uint64(len(header)+b.packed.Len()+crc32.Size))
	w.records = binary.AppendUvarint(w.records, uint64(len(b.plain)))
	if _, err := w.out.Write(header); err != nil {
		return err
	}
	_, err := w.out.Write(binary.LittleEndian.AppendUint32(padToWord(b.packed.Bytes()), crc32.ChecksumIEEE(b.plain)))
	return err
}

func (w *xzWriter) Close() error {
	if err := w.finish(); err != nil {
		return err
	}
	index := withCRC(padToWord(append(binary.AppendUvarint([]byte{0}, w.blocks), w.records...)))
	footer := append(binary.LittleEndian.AppendUint32(nil, uint32(len(index)/4-1)), xzFlags...)
	end := binary.LittleEndian.AppendUint32(index, crc32.ChecksumIEEE(footer))
	_, err := w.out.Write(append(append(end, footer...), "YZ"...))
	return err
}

func withCRC(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func padToWord(data []byte) []byte {
	return append(data, make([]byte, -len(data)&3)...)
}

// xzReader counts streams as it reads through them.
type xzReader struct {
	stream *xz.Reader
	parts  *int
}

func newXZReader(in io.Reader, parts *int) (io.Reader, error) {
	stream, err := xz.NewReader(in, MaxWindow)
	if err != nil {
		return nil, unexpectedEOF(err)
	}
	stream.Multistream(false)
	*parts = 1
	return &xzReader{stream, parts}, nil
}

func (r *xzReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if err = r.stream.Reset(nil); err == nil {
		r.stream.Multistream(false)
		*r.parts++
	}
	return n, err
}

type lzmaWriter struct {
	*lzma.Writer
	out *bufio.Writer
}

func newLZMAWriter(out io.Writer) (io.WriteCloser, error) {
	buffered := bufio.NewWriter(out)
	encoder, err := lzma.WriterConfig{DictCap: lzmaDictionary}.NewWriter(buffered)
	return lzmaWriter{encoder, buffered}, err
}

func (w lzmaWriter) Close() error {
	if err := w.Writer.Close(); err != nil {
		return err
	}
	return w.out.Flush()
}

func newLZMAReader(in *bufio.Reader) (io.Reader, error) {
	return lzma.ReaderConfig{DictCap: MaxWindow}.NewReader(in)
}
