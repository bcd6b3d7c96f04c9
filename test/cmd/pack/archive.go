package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

type file struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// files returns what is shipped for a platform, the binary first.
func (r release) files(p platform) ([]file, error) {
	binary, errBinary := os.ReadFile(r.binary(p))
	license, errLicense := os.ReadFile(r.license)
	name := program
	if p.os == "windows" {
		name += ".exe"
	}
	return []file{{name, 0o755, binary}, {"LICENSE", 0o644, license}}, errors.Join(errBinary, errLicense)
}

// writeArchives also sums the chart's archive, which Helm has written beforehand.
func (r release) writeArchives(platforms []platform) error {
	version := strings.TrimPrefix(r.version, "v")
	names := []string{fmt.Sprintf("%s-%s.tgz", program, version)}
	for _, p := range platforms {
		files, err := r.files(p)
		if err != nil {
			return err
		}
		extension, write := "tar.gz", r.writeTarGzip
		if p.os == "windows" {
			extension, write = "zip", r.writeZip
		}
		var archive bytes.Buffer
		if err := write(&archive, files); err != nil {
			return fmt.Errorf("packing for %s: %w", p, err)
		}
		name := fmt.Sprintf("%s_%s_%s_%s.%s", program, version, p.os, p.arch, extension)
		if err := os.WriteFile(filepath.Join(r.dir, name), archive.Bytes(), 0o644); err != nil {
			return err
		}
		names = append(names, name)
	}
	return r.writeChecksums(names)
}

// writeChecksums uses the format of sha256sum.
func (r release) writeChecksums(names []string) error {
	var sums []byte
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(r.dir, name))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
	}
	fmt.Print(string(sums))
	return os.WriteFile(filepath.Join(r.dir, "checksums.txt"), sums, 0o644)
}

func (r release) writeTarGzip(out io.Writer, files []file) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		header := &tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.content)), ModTime: r.date()}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func (r release) writeZip(out io.Writer, files []file) error {
	archive := zip.NewWriter(out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: r.date()}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.content); err != nil {
			return err
		}
	}
	return archive.Close()
}
