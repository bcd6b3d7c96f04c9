// Package release tests what make install, make dist and make image produce, outside the checkout.
package release
