package wire

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

var errSwept = errors.New("another save of the same path removed the draft")

// Replace gives a path new content by renaming a draft. Drafts lie in a folder of their
// own, which each success removes whole, and with it whatever a killed process left.
func Replace(path string, write func(io.Writer) error) error {
	drafts := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".saving")
	for {
		if err := os.Mkdir(drafts, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return &fs.PathError{Op: "save", Path: path, Err: errors.Unwrap(err)}
		}
		draft := filepath.Join(drafts, rand.Text())
		err := writeAndRename(draft, path, write)
		if err == nil {
			_ = os.RemoveAll(drafts) // if a draft has just been added, its own save does this
			return syncFolder(filepath.Dir(path))
		}
		_ = os.Remove(draft)
		_ = os.Remove(drafts)
		if !errors.Is(err, errSwept) {
			return err
		}
	}
}

func writeAndRename(draft, path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return orSwept(err)
	}
	if old, missing := os.Stat(path); missing == nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err := errors.Join(err, write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		if _, gone := os.Stat(draft); gone != nil {
			return orSwept(gone)
		}
		return err
	}
	return nil
}

func orSwept(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errSwept
	}
	return err
}

// syncFolder makes a rename last through a loss of power. Windows has no such call.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil // some network file systems cannot
}
