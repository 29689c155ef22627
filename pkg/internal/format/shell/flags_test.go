package shell

import "testing"

func TestASwitchIsNamedByWhatItDoes(t *testing.T) {
	for text, want := range map[string]string{
		"--enable-prefix-caching":                            "--enable-prefix-caching",
		"--no-enable-prefix-caching":                         "--no-enable-prefix-caching",
		"--enable-prefix-caching=False":                      "--no-enable-prefix-caching",
		"--no-enable-prefix-caching --enable-prefix-caching": "--enable-prefix-caching",
	} {
		if got := VLLM.ParseFlags(Split(text))["enable-prefix-caching"].Name; got != want {
			t.Errorf("%s is named %s", text, got)
		}
	}
}

func TestAValueThatNeverClosesIsKept(t *testing.T) {
	for text, want := range map[string]string{`--a {"b": 1`: `{"b": 1`, `--a 'b`: "b"} {
		if got := VLLM.ParseFlags(Split(text))["a"].String(); got != want {
			t.Errorf("%s gives the value %s", text, got)
		}
	}
}
