package akslimits

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capz-guard/capz-guard/pkg/object"
)

func isDigit(c rune) bool { return '0' <= c && c <= '9' }

func isLower(c rune) bool { return 'a' <= c && c <= 'z' }

func isAlphanumeric(c rune) bool { return isDigit(c) || isLower(c) || ('A' <= c && c <= 'Z') }

// word accepts letters and digits, with some other characters allowed away from the ends.
func word(shortest, longest int, inner string) func(string) bool {
	return func(text string) bool {
		for i, c := range text {
			if !isAlphanumeric(c) && (i == 0 || i == len(text)-1 || !strings.ContainsRune(inner, c)) {
				return false
			}
		}
		return shortest <= len(text) && len(text) <= longest
	}
}

// digitsThen accepts one or more digits followed by a suffix.
func digitsThen(suffix string) func(string) bool {
	return func(text string) bool {
		digits, ok := strings.CutSuffix(text, suffix)
		return ok && digits != "" && strings.TrimLeftFunc(digits, isDigit) == ""
	}
}

func integerUpTo(high int) func(string) bool {
	return func(text string) bool {
		n, err := strconv.Atoi(text)
		return err == nil && 0 <= n && n <= high
	}
}

func isFraction(text string) bool {
	f, err := strconv.ParseFloat(text, 64)
	return err == nil && 0 <= f && f <= 1
}

func isDuration(text string) bool {
	_, err := time.ParseDuration(text)
	return err == nil
}

func isPublicKey(text string) bool {
	line, err := base64.StdEncoding.DecodeString(text)
	if err == nil {
		_, _, _, _, err = ssh.ParseAuthorizedKey(line)
	}
	return err == nil
}

// price reads a number or a Kubernetes quantity, since CAPZ rewrites "0.5" as "500m".
func price(v object.Value) (float64, bool) {
	if v.Type() != object.String {
		return v.Float()
	}
	text := v.Text()
	// A quantity with a huge exponent takes ParseQuantity very long.
	if f, err := strconv.ParseFloat(text, 64); err == nil || strings.ContainsAny(text, "eE") {
		return f, err == nil
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity.AsApproximateFloat64(), err == nil
}

// priceStep is the smallest difference between two Spot prices.
const priceStep = 1e-5

func isSpotPrice(v object.Value) bool {
	f, ok := price(v)
	steps := f / priceStep
	return ok && (f == -1 || (steps > 0.5 && math.Abs(steps-math.Round(steps)) < 1e-5))
}
