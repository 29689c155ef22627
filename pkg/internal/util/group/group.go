// Package group filters, maps, splits and compares slices. No function changes its argument.
package group

import "slices"

// Filter returns the items that keep is true for.
func Filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// MoveToFront returns the items that pass a test, and then the others. Both keep their order.
func MoveToFront[T any](items []T, test func(T) bool) []T {
	return append(Filter(items, test), slices.DeleteFunc(slices.Clone(items), test)...)
}

// Map converts each item. The result is never nil.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// FlatMap converts each item to a slice, and joins the slices.
func FlatMap[T, U any](items []T, convert func(T) []U) []U {
	return slices.Concat(Map(items, convert)...)
}

// Set returns the keys of the items.
func Set[T any, K comparable](items []T, key func(T) K) map[K]bool {
	set := make(map[K]bool, len(items))
	for _, item := range items {
		set[key(item)] = true
	}
	return set
}

// Count returns how many items have each key.
func Count[T any, K comparable](items []T, key func(T) K) map[K]int {
	counts := map[K]int{}
	for _, item := range items {
		counts[key(item)]++
	}
	return counts
}

// CountIf returns how many items pass a test.
func CountIf[T any](items []T, test func(T) bool) (count int) {
	for _, item := range items {
		if test(item) {
			count++
		}
	}
	return count
}

// Unique keeps the first item with each key.
func Unique[T any, K comparable](items []T, key func(T) K) []T {
	seen := make(map[K]bool, len(items))
	return Filter(items, func(item T) bool {
		before := len(seen)
		seen[key(item)] = true
		return len(seen) > before
	})
}

// Self is the key of an item that is its own key.
func Self[T any](item T) T { return item }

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

// Introduced returns the items of head that base lacks. Keys are counted: if base has
// a key once and head has it twice, the second item is new.
func Introduced[T any, K comparable](base, head []T, key func(T) K) []T {
	old := Count(base, key)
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
