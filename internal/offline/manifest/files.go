package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// fileLister lists files, each once however many paths and links lead to it.
type fileLister struct {
	files []string
	seen  map[string]bool
}

func expand(paths []string) ([]string, error) {
	w := fileLister{seen: map[string]bool{}}
	for _, path := range paths {
		if path == Stdin {
			w.files = append(w.files, path)
		} else if err := w.add(path, true); err != nil {
			return nil, err
		}
	}
	return w.files, nil
}

// add takes any file that the user named. Within a folder it takes only
// regular files with a manifest's extension, and nothing hidden.
func (w *fileLister) add(path string, named bool) error {
	info, err := os.Stat(path)
	if err != nil {
		if !named && !hasManifestExtension(path) {
			return nil
		}
		return fileError(path, err)
	}
	if !named && !info.IsDir() && (!info.Mode().IsRegular() || !hasManifestExtension(path)) {
		return nil
	}
	if !w.firstVisit(path) {
		return nil
	}
	if !info.IsDir() {
		w.files = append(w.files, path)
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return fileError(path, err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if err := w.add(filepath.Join(path, entry.Name()), false); err != nil {
			return err
		}
	}
	return nil
}

func (w *fileLister) firstVisit(path string) bool {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	first := !w.seen[path]
	w.seen[path] = true
	return first
}

func hasManifestExtension(path string) bool {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".yaml", ".yml", ".json":
		return true
	}
	return false
}

// readFile reads at most one byte more than maxFileBytes.
func readFile(path string, stdin io.Reader) ([]byte, error) {
	source := stdin
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		source = file
	} else if stdin == nil {
		return nil, errors.New("standard input cannot be used here")
	}
	return io.ReadAll(io.LimitReader(source, maxFileBytes+1))
}

func fileError(path string, err error) *Error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: path, Cause: err.Error()}
}
