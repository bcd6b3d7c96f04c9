package main

import (
	"archive/zip"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

var (
	linux = []platform{{"linux", "amd64"}, {"linux", "arm64"}}
	all   = append([]platform{{"darwin", "arm64"}, {"windows", "amd64"}}, linux...)
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

// built returns a release whose binaries are ELF headers with one segment, followed by their platform's name.
func built(t *testing.T, segment elf.ProgType) release {
	t.Helper()
	r := release{dir: t.TempDir(), version: "v1.2.3", epoch: 1_700_000_000, license: "../../../LICENSE"}
	header := elf.Header64{Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	for _, p := range all {
		var content bytes.Buffer
		must(t, binary.Write(&content, binary.LittleEndian, header))
		must(t, binary.Write(&content, binary.LittleEndian, elf.Prog64{Type: uint32(segment)}))
		content.WriteString(p.String())
		must(t, os.MkdirAll(filepath.Dir(r.binary(p)), 0o750))
		must(t, os.WriteFile(r.binary(p), content.Bytes(), 0o600))
	}
	must(t, os.WriteFile(filepath.Join(r.dir, "capz-guard-1.2.3.tgz"), []byte("chart"), 0o600))
	return r
}

func TestArchives(t *testing.T) {
	r := built(t, elf.PT_LOAD)
	must(t, r.writeArchives(all))
	var names []string
	for line := range strings.Lines(read(t, r.dir, "checksums.txt")) {
		names = append(names, strings.Fields(line)[1])
	}
	if want := []string{
		"capz-guard-1.2.3.tgz", "capz-guard_1.2.3_darwin_arm64.tar.gz", "capz-guard_1.2.3_windows_amd64.zip",
		"capz-guard_1.2.3_linux_amd64.tar.gz", "capz-guard_1.2.3_linux_arm64.tar.gz",
	}; !slices.Equal(names, want) {
		t.Errorf("checksums.txt lists %q, want %q", names, want)
	}

	archive, err := zip.OpenReader(filepath.Join(r.dir, "capz-guard_1.2.3_windows_amd64.zip"))
	must(t, err)
	defer archive.Close()
	for name, want := range map[string]string{"capz-guard.exe": "windows/amd64", "LICENSE": "Apache License"} {
		if content, err := fs.ReadFile(archive, name); err != nil || !bytes.Contains(content, []byte(want)) {
			t.Errorf("%s does not hold %q: %v", name, want, err)
		}
	}
}

func TestImageHasEachPlatformsBinary(t *testing.T) {
	r := built(t, elf.PT_LOAD)
	must(t, r.writeImage(linux[:1]))
	must(t, r.writeImage(linux))
	top, err := layout.ImageIndexFromPath(filepath.Join(r.dir, "image"))
	must(t, err)
	must(t, validate.Index(top))
	entries, err := top.IndexManifest()
	must(t, err)
	if len(entries.Manifests) != 1 {
		t.Fatalf("the layout has %d entries, want the latest alone", len(entries.Manifests))
	}
	index, err := top.ImageIndex(entries.Manifests[0].Digest)
	must(t, err)
	manifest, err := index.IndexManifest()
	must(t, err)

	var got []string
	for _, entry := range manifest.Manifests {
		image, err := index.Image(entry.Digest)
		must(t, err)
		files, err := io.ReadAll(mutate.Extract(image))
		must(t, err)
		if !bytes.Contains(files, []byte(entry.Platform.String())) {
			t.Errorf("the image for %s has another platform's binary", entry.Platform)
		}
		got = append(got, entry.Platform.String())
	}
	if want := []string{"linux/amd64", "linux/arm64"}; !slices.Equal(got, want) {
		t.Errorf("the platforms are %q, want %q", got, want)
	}
}

func TestImageRefusesADynamicBinary(t *testing.T) {
	if err := built(t, elf.PT_INTERP).writeImage(linux); err == nil || !strings.Contains(err.Error(), "CGO_ENABLED=0") {
		t.Errorf("got %v, want an error that names the remedy", err)
	}
}

func TestSameInputGivesSameBytes(t *testing.T) {
	var digests [2]string
	for i := range digests {
		r := built(t, elf.PT_LOAD)
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Duration(i) * time.Hour)
			must(t, r.writeArchives(all))
			must(t, r.writeImage(linux))
		})
		digests[i] = read(t, r.dir, "checksums.txt") + read(t, r.dir, "image", "index.json")
	}
	if digests[0] != digests[1] {
		t.Errorf("two runs differ:\n%s\n%s", digests[0], digests[1])
	}
}
