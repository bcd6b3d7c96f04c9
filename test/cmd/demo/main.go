// Command demo shows the webhook at work behind a real API server, on loopback.
// It checks each outcome, and exits 1 if one is not what it says.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/capz-guard/capz-guard/test/internal/controlplane"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

func main() {
	keep := flag.Bool("keep", false, "keep running afterwards, until Ctrl-C, and print a kubeconfig to play with")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "demo: unexpected argument %q\n", flag.Arg(0))
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, *keep, "")
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// run installs the chart with the given Helm values, and plays every scene.
func run(ctx context.Context, out io.Writer, keep bool, values string) (err error) {
	d := &demo{narrator: narrator{out}}
	d.say("Starting etcd and kube-apiserver. Nothing here talks to Azure.")
	cp, err := controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cp.Stop()) }()
	d.client = cp.Client

	d.say("Building capz-guard, and running two replicas as its Helm chart describes them.")
	if d.stack, err = stack.Start(ctx, cp, stack.Options{Replicas: 2, Balance: stack.ByRequest, Values: values}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.stack.Stop()) }()

	if err := d.play(ctx); err != nil || !keep {
		return err
	}
	if err := d.invite(ctx, cp.Kubeconfig); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}
