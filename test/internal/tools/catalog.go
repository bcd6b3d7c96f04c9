package tools

// program says where one program can be had.
type program struct {
	// conda is its conda-forge package, as a match spec; empty if there is none.
	conda string
	// debian lists the Debian packages that have held it, in the order to try.
	debian []string
	// dir is the module under test/tools that pins its source.
	dir string
	// pkg is its main package.
	pkg string
	// versionVar, if set, is the variable that is linked with its module's version.
	versionVar string
}

// Clients such as clusterctl refuse an API server that reports no version.
const kubernetesVersionVar = "k8s.io/component-base/version.gitVersion"

var catalog = map[string]program{
	"etcd": {
		conda: "etcd=3", dir: "kubernetes",
		pkg: "go.etcd.io/etcd/server/v3",
	},
	"kube-apiserver": {
		conda: "kubernetes-server=1.34", dir: "kubernetes",
		pkg: "k8s.io/kubernetes/cmd/kube-apiserver", versionVar: kubernetesVersionVar,
	},
	"kube-controller-manager": {
		conda: "kubernetes-server=1.34", dir: "kubernetes",
		pkg: "k8s.io/kubernetes/cmd/kube-controller-manager", versionVar: kubernetesVersionVar,
	},
	"kubectl": {
		conda: "kubernetes-client=1.34", dir: "kubernetes",
		pkg: "k8s.io/kubernetes/cmd/kubectl", versionVar: kubernetesVersionVar,
	},
	"helm": {
		conda: "kubernetes-helm=4", dir: "helm",
		pkg: "helm.sh/helm/v4/cmd/helm", versionVar: "helm.sh/helm/v4/internal/version.version",
	},
	"clusterctl": {
		dir: "clusterctl",
		pkg: "sigs.k8s.io/cluster-api/cmd/clusterctl", versionVar: "sigs.k8s.io/cluster-api/version.gitVersion",
	},
	"golangci-lint": {
		conda: "golangci-lint=2.12.2", dir: "golangci-lint",
		pkg: "github.com/golangci/golangci-lint/v2/cmd/golangci-lint",
	},
	"prometheus": {
		conda: "prometheus", dir: "prometheus",
		pkg: "github.com/prometheus/prometheus/cmd/prometheus",
	},
	"promtool": {
		// conda-forge's prometheus package does not include promtool.
		debian: []string{"promtool", "prometheus"}, dir: "prometheus",
		pkg: "github.com/prometheus/prometheus/cmd/promtool",
	},
	"apidiff": {
		dir: "apidiff",
		pkg: "golang.org/x/exp/cmd/apidiff",
	},
	"actionlint": {
		conda: "actionlint=1", dir: "actionlint",
		pkg: "github.com/rhysd/actionlint/cmd/actionlint",
	},
}
