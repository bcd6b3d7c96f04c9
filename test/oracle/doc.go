// Package oracle tests that the expansion of a topology gives the objects that
// Cluster API's real topology controller makes. To try other classes:
//
//	go -C test test ./oracle -v -timeout 30m -seed 2 -cases 100
package oracle
