// Command bench measures `capz-guard serve` against real API servers, and prints
// each figure beside its goal. It needs Linux. It fails on a wrong verdict or a
// broken run, and not on a missed goal.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

func main() {
	if err := run(os.Args[1:]); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) (err error) {
	opts, err := parseOptions(args, os.Stderr)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b, err := newBench(ctx, opts, os.Stderr)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()

	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	var all []row
	for _, section := range opts.sections {
		rows, failure := b.measure(ctx, section)
		printSection(os.Stdout, section, rows)
		all = append(all, rows...)
		if err = failure; err != nil {
			break
		}
	}
	if err == nil {
		printSummary(os.Stdout, all)
	}
	if opts.keep && ctx.Err() == nil {
		if err != nil {
			b.logf("%v", err)
		}
		err = errors.Join(err, b.keepPlanes(ctx))
	}
	return err
}
