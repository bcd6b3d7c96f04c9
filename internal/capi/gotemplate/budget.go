package gotemplate

import (
	"context"
	"reflect"
)

// budget is the work that one rendering has left. Work is counted in bytes, so
// that the same template passes or fails on any machine.
type budget struct {
	ctx  context.Context //nolint:containedctx // Template functions take none.
	left float64
	// containers holds the template's data, and each list and dictionary that a function has returned.
	containers []any
	// err is the limit that was passed.
	err error
}

func (b *budget) spend(work float64) error {
	if b.left -= work; b.err == nil && !(b.left >= 0) { // The comparison must fail for NaN too.
		b.err = errTooLong
	}
	if b.err == nil {
		b.err = b.ctx.Err()
	}
	return b.err
}

// measure pays for a value and returns its size. It panics with the error, which
// text/template returns, since not every function has an error to return.
func (b *budget) measure(v reflect.Value) float64 {
	size := sizeOf(v, 0, maxValue)
	if size > maxValue && b.err == nil {
		b.err = errTooLarge
	}
	b.mustSpend(float64(size))
	return float64(size)
}

func (b *budget) mustSpend(work float64) {
	if err := b.spend(work); err != nil {
		panic(err)
	}
}

// sizeOf estimates the bytes of a value in memory or as text. It stops once that is above limit.
func sizeOf(v reflect.Value, depth, limit int) int {
	const perValue = 16
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	size := perValue + depth
	switch v.Kind() {
	case reflect.String:
		size += v.Len()
	case reflect.Slice:
		for i := 0; i < v.Len() && size <= limit; i++ {
			size += sizeBelow(v.Index(i), depth, limit-size)
		}
	case reflect.Map:
		for entry := v.MapRange(); size <= limit && entry.Next(); {
			size += perValue + entry.Key().Len() + sizeBelow(entry.Value(), depth, limit-size)
		}
	case reflect.Pointer:
		// Only semver returns one, and its version is at most this long.
		size += 256
	default:
	}
	return size
}

func sizeBelow(v reflect.Value, depth, limit int) int {
	if depth == maxDepth {
		return limit + 1
	}
	return sizeOf(v, depth+1, limit)
}
