package matrix

import (
	"slices"
	"strings"
)

// Matrix is the configs of all the masters at one commit.
type Matrix struct {
	Configs []*Config
	byKey   map[string]*Config
}

// New joins masters. Of two configs with one key, the later counts.
func New(masters ...*Master) *Matrix {
	m := &Matrix{byKey: map[string]*Config{}}
	for _, master := range masters {
		for _, config := range master.Configs {
			m.byKey[config.Key] = config
			m.Configs = append(m.Configs, config)
		}
	}
	m.Configs = slices.DeleteFunc(m.Configs, func(c *Config) bool { return m.byKey[c.Key] != c })
	return m
}

// Config returns the config with the given key, or nil.
func (m *Matrix) Config(key string) *Config { return m.byKey[key] }

// Rows returns the rows of the config with the given key, or nil if there is no such config.
func (m *Matrix) Rows(key string) []*Row {
	if config := m.byKey[key]; config != nil {
		return config.Rows
	}
	return nil
}

// AllRows returns the rows of every config.
func (m *Matrix) AllRows() []*Row {
	var rows []*Row
	for _, config := range m.Configs {
		rows = append(rows, config.Rows...)
	}
	return rows
}

// Keys returns the configs' keys, in the order of the files.
func (m *Matrix) Keys() []string {
	keys := make([]string, len(m.Configs))
	for i, config := range m.Configs {
		keys[i] = config.Key
	}
	return keys
}

// Match returns the configs whose key fits pattern.
func (m *Matrix) Match(pattern string) []*Config {
	if !strings.Contains(pattern, "*") {
		if config := m.byKey[pattern]; config != nil {
			return []*Config{config}
		}
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.Configs), func(c *Config) bool { return !Fits(pattern, c.Key) })
}

// Fits reports whether key fits pattern, in which * stands for any run of characters.
func Fits(pattern, key string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == key
	}
	rest, ok := strings.CutPrefix(key, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

// Points returns every point once, in the order of the files. The result is never nil.
func (m *Matrix) Points() []Point { return pointsOf(m.AllRows()) }

// CountPoints is len(m.Points()), without building the list.
func (m *Matrix) CountPoints() (count int) {
	for _, config := range m.Configs {
		count += len(config.Points())
	}
	return count
}

// Points returns each of the config's points once. A nil config has none.
func (c *Config) Points() []Point {
	if c == nil {
		return nil
	}
	return pointsOf(c.Rows)
}

func pointsOf(rows []*Row) []Point {
	var points []Point
	for _, row := range rows {
		points = append(points, row.Points...)
	}
	return distinct(points)
}
