package sarif

// Log is a SARIF file, with the few of the format's fields that a review fills.
type Log struct {
	Schema  string `json:"$schema"`
	Version string `json:"version"`
	Runs    []run  `json:"runs"`
}

type run struct {
	Tool struct {
		Driver driver `json:"driver"`
	} `json:"tool"`
	Invocations []invocation `json:"invocations"`
	Results     []result     `json:"results"`
}

type driver struct {
	Name           string       `json:"name"`
	Version        string       `json:"version,omitempty"`
	InformationURI string       `json:"informationUri"`
	Rules          []descriptor `json:"rules"`
}

type descriptor struct {
	ID               string     `json:"id"`
	ShortDescription message    `json:"shortDescription"`
	FullDescription  message    `json:"fullDescription"`
	Help             message    `json:"help"`
	HelpURI          string     `json:"helpUri"`
	Default          properties `json:"defaultConfiguration"`
}

// properties is a small object whose values are all texts.
type properties map[string]string

type message struct {
	Text     string `json:"text"`
	Markdown string `json:"markdown,omitempty"`
}

type invocation struct {
	ExecutionSuccessful bool           `json:"executionSuccessful"`
	Notifications       []notification `json:"toolExecutionNotifications,omitempty"`
}

type notification struct {
	Level   string  `json:"level"`
	Message message `json:"message"`
}

type result struct {
	RuleID       string     `json:"ruleId"`
	RuleIndex    int        `json:"ruleIndex"`
	Level        string     `json:"level"`
	Message      message    `json:"message"`
	Locations    []location `json:"locations"`
	Fingerprints properties `json:"partialFingerprints"`
	// Suppressions is never null: SARIF wants it on all of a run's results, or on none.
	Suppressions []properties `json:"suppressions"`
}

type location struct {
	Physical struct {
		Artifact properties `json:"artifactLocation"`
		Region   struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}
