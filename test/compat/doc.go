// Package compat tests that what users rely on in the latest release still works.
//
// Each test observes the binary or the chart from outside, and writes down what
// it sees as facts, one a line. testdata/release holds the facts that the same
// test saw in the release. Every one of those must still be seen; new facts may
// appear. `make record-release` writes that folder, as docs/releasing.md describes.
package compat
