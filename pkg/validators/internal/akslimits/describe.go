package akslimits

import (
	"fmt"
	"slices"
	"strings"
)

// Tables renders every row as Markdown. Rows with one requirement share a line.
func Tables() string {
	var page strings.Builder
	escape := strings.NewReplacer("<", "&lt;", "*", `\*`)
	for _, group := range []struct {
		title string
		rows  []row
	}{
		{"AzureManagedMachinePool", classicPoolRows},
		{"AzureManagedControlPlane", classicControlPlaneRows},
		{"Embedded ManagedClustersAgentPool", asoPoolRows},
		{"Embedded ManagedCluster", managedClusterRows},
		{"Cluster", clusterRows},
	} {
		var requirements []string
		fields := map[string][]string{}
		for _, r := range group.rows {
			outcome := "denied"
			if r.grade == advisory {
				outcome = "warning"
			}
			requirement := demands[r.grade] + " " + escape.Replace(r.needs) + " | " + outcome
			if !slices.Contains(requirements, requirement) {
				requirements = append(requirements, requirement)
			}
			fields[requirement] = append(fields[requirement], "`"+r.path+"`")
		}
		fmt.Fprintf(&page, "\n\n**%s**\n\n| Field below spec | Requirement | Otherwise |\n|---|---|---|", group.title)
		for _, requirement := range requirements {
			fmt.Fprintf(&page, "\n| %s | %s |", strings.Join(fields[requirement], ", "), requirement)
		}
	}
	return page.String()
}
