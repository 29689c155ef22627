package signoff

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// subject is something that a reason may be about.
type subject struct {
	// item matches the folded first sentence of a template item on the subject.
	item func() *regexp.Regexp
	// said matches a reason about the subject, in English or Chinese.
	said func() *regexp.Regexp
}

func newSubject(item, english, chinese string) *subject {
	return &subject{lazy.Regexp(`\b(` + item + `)`), lazy.Regexp(`(?i)\b(` + english + `)|` + chinese)}
}

var (
	evalsSubject = newSubject(`evals?\b`, `evals?\b|evaluat|accura|gsm8k|gpqa|mmlu|swe.?bench`, `评测|评估|准确|正确率`)
	imageSubject = newSubject(`docker|upstream images?\b`,
		`image|docker|container|upstream|fork|new (hardware|gpu|chip|model|arch)|(hardware|gpu|chip|model) is new`, `镜像|容器|上游|新硬件|新模型`)
	patchSubject = newSubject(`patch`,
		`(monkey.?)?patch|waiver|backport|cherry.?pick|hot.?fix|workaround|wheel|site.packages|upstream (lacks|has no|bug|fix)`,
		`补丁|豁免|上游(缺|没有|尚未)`)
	retiredSubject = newSubject(`deprecat|retire`, `deprecat|retire|sunset|models\.md`, `弃用|废弃|退役|下线`)

	subjects = []*subject{
		evalsSubject, imageSubject, patchSubject, retiredSubject,
		newSubject(`sweep|validation`, `sweep|validation|ci\b`, `验证|扫描|流水线`),
		newSubject(`(official|published|upstream|vllm|sglang) recipe|recipe (link|page)|cookbook`, `recipe|cookbook|disagg|multi.?node`,
			`配方|多节点|单节点|分离`),
		newSubject(`spec(ulative)? decod`, `spec(ulative|.?dec)|mtp\b|eagle|draft model`, `投机|推测解码|草稿模型`),
		newSubject(`chat template`, `chat.template`, `(聊天|对话)模板`),
		newSubject(`agentic`, `agent(ic|x)|acceptance`, `智能体|接受(长度|率)`),
		newSubject(`architecture`, `architectur|hf.overrides|flops|indexer`, `架构`),
		newSubject(`frameworks`, `framework|trt|tensorrt|atom\b`, `框架`),
		newSubject(`vllm|sglang`, `trt|tensorrt|atom\b|(not|no|neither)( an?)? (vllm|sglang)`, `(不是|非) ?(vllm|sglang)`),
		newSubject(`append only`, `append`, `追加`),
		newSubject(`code quality`, `quality|refactor|clean.?up`, `代码质量|重构`),
		newSubject(`checklist`, `checklist`, `清单`),
		newSubject(`diff\b`, `diff\b`, `差异`),
	}
)

// isIn also looks in the addresses, as a link to a waiver tells what it is.
func (s *subject) isIn(reason string) bool {
	return s.said().MatchString(norm.NFKC.String(prose(reason))) || s == patchSubject && strings.Contains(reason, "/waiver/")
}
