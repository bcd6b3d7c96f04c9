// Package version says which build this is.
package version

import "runtime/debug"

// version is stamped by the linker in release builds.
var version string

// Get returns the stamped version, else the module's, else "devel".
func Get() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
