package pricefile

import (
	"archive/zip"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

var errTooManyBytes = fmt.Errorf("%w: the limit is 2 GiB", ErrTooLarge)

const (
	gzipStart      = "\x1f\x8b"
	zipStart       = "PK\x03\x04"
	encodingAdvice = `set Reader.Encoding to its encoding, such as "shift_jis", "gbk", "windows-1250" or "utf-16le"`
)

// binaryStarts names the formats that are mistaken for price files, by their first bytes.
var binaryStarts = map[string]string{
	"PAR1": "a Parquet file", "ARROW1": "a Feather file", "\x89HDF": "an HDF5 file", "SQLite format": "an SQLite database",
	"\xd0\xcf\x11\xe0": "an Excel workbook", "%PDF": "a PDF file", "BZh": "a bzip2 archive", "\xfd7zXZ": "an xz archive",
	"\x28\xb5\x2f\xfd": "a Zstandard archive", "7z\xbc\xaf": "a 7-Zip archive", "Rar!": "a RAR archive",
	gzipStart: "an archive in an archive", zipStart: "an archive in an archive",
}

// readText returns all of src as UTF-8. The size is a hint.
func (f *file) readText(ctx context.Context, src io.Reader, size int) (string, error) {
	text, err := readAll(ctx, src, size)
	if err == nil {
		text, err = unpack(ctx, text)
	}
	if err != nil {
		return "", err
	}
	for start, format := range binaryStarts {
		if strings.HasPrefix(text, start) {
			return "", fmt.Errorf("%w: it is %s, not text; save the prices as CSV", ErrData, format)
		}
	}
	const sample = 4 << 10
	if f.Encoding != "" || !utf8.ValidString(text) {
		encoding, name, certain := charset.DetermineEncoding([]byte(text[:min(len(text), sample)]), "text/csv; charset="+f.Encoding)
		if !certain && name != "utf-8" {
			f.guessedEncoding = name
		}
		text, err = encoding.NewDecoder().String(text)
	}
	if strings.ContainsAny(text[:min(len(text), sample)], "\x00\x01\x02\x03\x04\x05\x06") {
		return "", fmt.Errorf("%w: it holds binary data; save the prices as CSV or, if it is text, %s", ErrData, encodingAdvice)
	}
	return strings.TrimPrefix(text, "\ufeff"), err
}

// unpack returns the file inside a gzip or zip archive, and anything else as it is.
func unpack(ctx context.Context, content string) (string, error) {
	var inner io.Reader
	var err error
	switch {
	case strings.HasPrefix(content, gzipStart):
		inner, err = gzip.NewReader(strings.NewReader(content))
	case strings.HasPrefix(content, zipStart):
		inner, err = openZip(content)
	default:
		return content, nil
	}
	if err == nil {
		content, err = readAll(ctx, inner, len(content))
	}
	if err != nil && !errors.Is(err, ErrTooLarge) {
		err = cmp.Or(ctx.Err(), fmt.Errorf("%w: the archive cannot be read: %w", ErrData, err))
	}
	return content, err
}

func openZip(content string) (io.Reader, error) {
	archive, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "[Content_Types].xml" || f.Name == "mimetype" }) {
		return nil, errors.New("it is a workbook; save the sheet as CSV")
	}
	files := slices.DeleteFunc(archive.File, func(f *zip.File) bool { return !isPriceFileName(path.Base(f.Name)) })
	switch {
	case len(files) != 1:
		return nil, fmt.Errorf("it holds %d .csv, .tsv or .txt files, not one; unpack it and name the folder", len(files))
	case files[0].UncompressedSize64 > maxBytes:
		return nil, errTooManyBytes
	}
	return files[0].Open()
}

// readAll is io.ReadAll within the reader's limits.
func readAll(ctx context.Context, src io.Reader, size int) (string, error) {
	var text strings.Builder
	text.Grow(size)
	block := make([]byte, 64<<10)
	lineStart := 0
	for ctx.Err() == nil {
		n, err := src.Read(block)
		if n > maxBytes-text.Len() {
			return "", errTooManyBytes
		}
		text.Write(block[:n])
		if strings.ContainsAny(text.String()[text.Len()-n:], "\r\n") {
			lineStart = text.Len()
		}
		switch {
		case text.Len()-lineStart > headBytes:
			return "", fmt.Errorf("%w: a line is longer than 1 MiB", ErrTooLarge)
		case errors.Is(err, io.EOF):
			return text.String(), nil
		case err != nil:
			return "", err
		}
	}
	return "", ctx.Err()
}
