package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

type options struct {
	sections        []section
	clusters, pools int

	rounds            int
	round, load, soak time.Duration
	connections       int

	keep               bool
	kubeconfig, binary string
}

func parseOptions(args []string, usage io.Writer) (options, error) {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	var o options
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(usage)
	only := flags.String("only", strings.Join(names, ","), "the sections to run")
	flags.IntVar(&o.clusters, "clusters", 1000, "clusters in a large fleet")
	flags.IntVar(&o.pools, "pools", 10000, "pools in a large fleet")
	flags.IntVar(&o.rounds, "rounds", 5, "rounds in each comparison")
	flags.DurationVar(&o.round, "round", 2*time.Second, "length of a round")
	flags.DurationVar(&o.load, "load", 8*time.Second, "length of each load")
	flags.IntVar(&o.connections, "connections", 500, "connections in the load of ordinary requests")
	flags.DurationVar(&o.soak, "soak", 45*time.Second, "length of the soak")
	flags.BoolVar(&o.keep, "keep", false, "at the end, print a kubeconfig and keep the loaded API servers running until interrupted")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "use the API servers, and the fleet size, that a run with -keep holds")
	flags.StringVar(&o.binary, "binary", "", "measure this build of capz-guard, and not a new one")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q; choose sections with -only", flags.Arg(0))
	case o.clusters < 4 || o.pools < o.clusters+8:
		return o, errors.New("-clusters must be at least 4, and -pools at least 8 more than that")
	case min(o.rounds, o.connections) < 1 || min(o.round, o.load, o.soak) <= 0:
		return o, errors.New("-rounds, -connections, -round, -load and -soak must be above zero")
	}
	for name := range strings.SplitSeq(*only, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			return o, fmt.Errorf("-only: there is no section %q; choose from %s", name, strings.Join(names, ", "))
		}
		o.sections = append(o.sections, sections[i])
	}
	return o, nil
}
