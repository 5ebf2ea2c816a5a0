package config

import "time"

// Reports says who hears of a run and how long its artifacts stay.
type Reports struct {
	Webhook  string        `key:"webhook" help:"a Slack-compatible URL that is notified of delivered and blocked stories, questions, and the end of a run"`
	KeepRuns int           `key:"keep-runs" help:"how many of the newest runs always keep their artifacts"`
	KeepFor  time.Duration `key:"keep-for" help:"how long older runs keep their artifacts"`
}

func defaultReports() Reports { return Reports{KeepRuns: 10, KeepFor: 30 * day} }
