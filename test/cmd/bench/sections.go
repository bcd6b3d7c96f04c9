package main

import "context"

// section is a group of figures that share a method.
type section struct {
	name, method string
	measure      func(*bench, context.Context) ([]row, error)
}

var sections = []section{
	{"cpu", `CPU for one request, from each process's own clock, over one HTTP/1.1 connection. The webhook and the
floor take turns with the same body; a figure is the median of the rounds' ratios. To leave live confirmation
out of a denial, a second webhook has the rule in warn mode: it finds, reports and logs the same violation.`, (*bench).cpu},
	{"latency", `Median time to an answer, from three webhooks that each have an API server of their own. They take
turns, request by request; a figure is the median of the rounds' ratios. A removal is a dry run, and is admitted.`, (*bench).latency},
	{"memory", `VmHWM of a new process once it is ready, and its VmRSS and RssAnon after updates, denials, removals and a scrape.`, (*bench).memory},
	{"calls", `Requests that pass a proxy before the API server, and the uncompressed bytes of their answers. Watches,
the collection of expired Leases and Events are left out, since no request waits for them.`, (*bench).calls},
	{"apiserver", `Median time of a dry-run PATCH of one pool, with the chart's webhook entries. Requests that the entries
select take turns with requests that they do not.`, (*bench).throughAPIServer},
	{"topology", `The slowest answer to an edit, against the chart's timeout, and the VmHWM of a new process. Every cluster
is made from one class. An answer that leaves any of them unjudged is a wrong verdict.`, (*bench).topologyEdits},
	{"ready", `Time from launch to the first passing probe, against a LIST of all the fleet's kinds at once whose
answers are discarded. They take turns; the figure is the median ratio.`, (*bench).ready},
	{"load", `A new process for each case, without the GOMEMLIMIT that the chart sets. One connection in four sends
a denial. A request may be turned away without a verdict, but a wrong verdict ends the run.`, (*bench).underLoad},
	{"soak", `Clusters and their namespaces come and go, each with an update, two denials and a reservation. The names
of namespaces are used again, since their series stay for five minutes. Figures are taken at rest, after a
warm-up and at the end; the heap is the least seen across five collections.`, (*bench).soaked},
}
