package main

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"
)

// row is one figure.
type row struct {
	measure, figure string
	// goal is empty for a figure that is only reported.
	goal   string
	met    bool
	detail string
}

// ratioRow has the median of some ratios, and no goal if limit is 0.
func ratioRow(measure string, ratios []float64, limit float64, detail string) row {
	r := row{measure: measure, figure: fmt.Sprintf("%.2fx", median(ratios)), detail: detail + "; rounds " + spread(ratios)}
	if limit > 0 {
		r.goal, r.met = fmt.Sprintf("at most %gx", limit), median(ratios) <= limit
	}
	return r
}

// limitRow compares a peak with the chart's memory limit.
func limitRow(measure string, peak, limit int64, detail string) row {
	return row{measure, mebibytes(peak), "under the chart's " + mebibytes(limit), peak < limit, detail}
}

func mebibytes(n int64) string {
	return fmt.Sprintf("%.4g MiB", float64(n)/(1<<20))
}

// brief gives a duration to three or four digits.
func brief(d time.Duration) string {
	unit := time.Nanosecond
	for d.Abs()/unit >= 2000 {
		unit *= 10
	}
	return d.Round(unit).String()
}

func printSection(out io.Writer, s section, rows []row) {
	fmt.Fprintf(out, "\n== %s\n%s\n\n", s.name, s.method)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, r := range rows {
		result := "MISSED"
		if r.goal == "" {
			result = ""
		} else if r.met {
			result = "met"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", r.measure, r.figure, r.goal, result, r.detail)
	}
	_ = table.Flush()
}

func printSummary(out io.Writer, rows []row) {
	var met, goals int
	fmt.Fprintln(out)
	for _, r := range rows {
		if r.goal == "" {
			continue
		}
		goals++
		if r.met {
			met++
		} else {
			fmt.Fprintf(out, "MISSED  %s: %s; the goal is %s\n", r.measure, r.figure, r.goal)
		}
	}
	fmt.Fprintf(out, "%d of %d goals met, and no verdict was wrong.\n", met, goals)
}
