package workload

import (
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Scripts is what one commit's own scripts accept. They are searched as text, and never run.
type Scripts struct {
	taskFields, benchFields, benchRequired, reservedArgs, bfclFields, categories names
	datasets, plugins                                                            names

	hasParser bool
	// literals holds each quoted word of the parser and the generator.
	literals map[string]bool
	// nested is set if the generator searches subfolders too.
	nested bool
}

// names is a list of accepted or refused words.
type names struct {
	words []string
	// builtIn is set if the script's list could not be read, so that sweepgate's own is used.
	builtIn bool
}

var (
	quotedWord = lazy.Regexp(`["']([\w-]+)["']`)
	comment    = lazy.Regexp(`(?m)(^|\s)#.*$`)
	constant   = lazy.Regexp(`(?m)^([A-Z_]+) *(?::[^=\n]+)?= *(?:\w+\()?[{(\[]((?:\s|,|["'][\w-]+["'])+)[})\]]\)?\s*$`)
	extension  = lazy.Regexp(`([A-Z_]+)(?: *[-|+]=|\.(?:add|update|remove|discard|append|extend)\()`)
	caseLabel  = lazy.Regexp(`(?m)^[ \t]*([\w|"-]+)\)`)
)

// ReadScripts takes the texts of ParserPath, BenchPath and GeneratorPath. Each may be empty.
func ReadScripts(parser, bench, generator string) *Scripts {
	parser, generator = comment().ReplaceAllString(parser, ""), comment().ReplaceAllString(generator, "")
	s := &Scripts{hasParser: parser != "", nested: strings.Contains(generator, "recursive=True")}
	s.literals = group.Set(quotedWords(parser+"\n"+generator), group.Self)
	constants := map[string][]string{}
	for _, match := range constant().FindAllStringSubmatch(parser, -1) {
		constants[match[1]] = quotedWords(match[2])
	}
	for _, match := range extension().FindAllStringSubmatch(parser, -1) {
		delete(constants, match[1])
	}
	const most = 1000 // words in a list
	list := func(name, builtIn string) names {
		if words := constants[name]; len(words) > 0 && len(words) <= most {
			return names{words: words}
		}
		return names{strings.Fields(builtIn), true}
	}
	s.taskFields = list("TASK_FIELDS", "name num_fewshot model_args")
	s.benchRequired = list("BENCH_REQUIRED", "name input_len output_len num_prompts max_concurrency")
	s.benchFields = list("BENCH_FIELDS", `name input_len output_len num_prompts max_concurrency
		backend dataset repetitions args speed_bench_dataset_subset speed_bench_category`)
	s.reservedArgs = list("BENCH_RESERVED_ARGS", `backend base-url dataset-name dataset-path host ignore-eos max-concurrency model
		num-prompts port random-input-len random-output-len result-filename save-result skip-tokenizer-init
		speed-bench-category speed-bench-dataset-subset speed-bench-output-len trust-remote-code`)
	s.bfclFields = list("BFCL_FIELDS", "test_categories max_test_cases maximum_step_limit num_threads temperature")
	s.categories = list("BFCL_KNOWN_CATEGORIES", `all all_scoring agentic live non_live python non_python single_turn multi_turn memory
		irrelevance multiple parallel parallel_multiple simple_java simple_javascript simple_python
		live_irrelevance live_multiple live_parallel live_parallel_multiple live_relevance live_simple
		memory_kv memory_rec_sum memory_vector multi_turn_base multi_turn_long_context multi_turn_miss_func multi_turn_miss_param`)
	s.plugins = names{[]string{"nvidia", "amd"}, true}
	datasets := []string{"random", "speed_bench"}
	for _, match := range caseLabel().FindAllStringSubmatch(bench, 100) {
		datasets = append(datasets, strings.Split(strings.ReplaceAll(match[1], `"`, ""), "|")...)
	}
	s.datasets = names{group.Unique(datasets[:min(len(datasets), most)], group.Self), true}
	return s
}

func quotedWords(text string) []string {
	return group.Map(quotedWord().FindAllStringSubmatch(text, -1), func(match []string) string { return match[1] })
}

// accepts reports whether a word is in a list. A built-in list also accepts any word that the scripts quote.
func (s *Scripts) accepts(list names, word string) bool {
	return slices.Contains(list.words, word) || list.builtIn && s.literals[word]
}

// mayKnow reports whether the scripts may know a field that this package does not.
func (s *Scripts) mayKnow(field string) bool { return !s.hasParser || s.literals[field] }

// Finds reports whether a build would run the file as a workload.
func (s *Scripts) Finds(file string) bool {
	inFolder := path.Dir(file) == Folder || s.nested && strings.HasPrefix(file, Folder+"/")
	return inFolder && path.Ext(file) == ".yaml" && !strings.Contains(file, "/.")
}

// IsYAMLInFolder reports whether a file is a YAML file anywhere under Folder.
func IsYAMLInFolder(file string) bool {
	return strings.HasPrefix(file, Folder+"/") && slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(file)))
}

var unsafeInPath = lazy.Regexp("[,\\s\\pZ\\pC\"'`$&;|<>()\\\\*?\\[\\]{}]")

// UnsafeCharacter returns a character that keeps a build from running the file, or "". WORKLOADS
// is split at commas and line ends, and the path then stands unquoted in a shell command.
func UnsafeCharacter(file string) string { return unsafeInPath().FindString(file) }
