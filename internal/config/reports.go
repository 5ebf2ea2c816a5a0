package config

import "time"

// Reports says who hears of a run and how long its artifacts stay.
type Reports struct {
	Webhook  string        `key:"webhook" help:"a Slack-compatible URL that hears of deliveries, blocks and the run's end"`
	KeepRuns int           `key:"keep-runs" help:"how many of the newest runs always keep their artifacts"`
	KeepFor  time.Duration `key:"keep-for" help:"how long the other runs keep theirs"`
}

func defaultReports() Reports { return Reports{KeepRuns: 10, KeepFor: 30 * day} }
