package store

import "slices"

// hashIndex maps the hashes of index keys to records. Most keys have one record, which takes no slice.
type hashIndex struct {
	single  map[uint64]*Record
	several map[uint64][]*Record
}

func newHashIndex() hashIndex {
	return hashIndex{single: map[uint64]*Record{}, several: map[uint64][]*Record{}}
}

func (f hashIndex) add(key uint64, r *Record) {
	if records, ok := f.several[key]; ok {
		f.several[key] = append(records, r)
	} else if first, ok := f.single[key]; ok {
		delete(f.single, key)
		f.several[key] = []*Record{first, r}
	} else {
		f.single[key] = r
	}
}

func (f hashIndex) remove(key uint64, r *Record) {
	if rest := slices.DeleteFunc(f.several[key], func(other *Record) bool { return other == r }); len(rest) > 0 {
		f.several[key] = rest
	} else {
		delete(f.several, key)
		delete(f.single, key)
	}
}

// appendRecords appends the records under a key.
func (f hashIndex) appendRecords(out []*Record, key uint64) []*Record {
	if r, ok := f.single[key]; ok {
		return append(out, r)
	}
	return append(out, f.several[key]...)
}
