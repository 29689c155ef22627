// Package group splits and compares lists by a key.
package group

// By splits items by a key, and keeps the order in which keys first appear.
func By[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// Introduced returns the items of head that base does not account for. Each item of
// base accounts for one with its key, so one more of a kind is new.
func Introduced[T any, K comparable](base, head []T, key func(T) K) []T {
	old := map[K]int{}
	for _, item := range base {
		old[key(item)]++
	}
	var introduced []T
	for _, item := range head {
		if k := key(item); old[k] > 0 {
			old[k]--
		} else {
			introduced = append(introduced, item)
		}
	}
	return introduced
}
