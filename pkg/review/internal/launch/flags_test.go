package launch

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
