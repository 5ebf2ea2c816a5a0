package setup

import (
	"context"
	"strings"

	"ralph/internal/site/ddev"
)

// PersonalData names the tables that probably hold personal data when a story starts.
func PersonalData(site *ddev.Site) Check {
	return Check{"data", func(ctx context.Context) []Finding {
		if !site.Exists() {
			return nil
		}
		if site.Healthy(ctx) != nil {
			return Findingf(Skipped, "the database cannot be checked for personal data until DDEV is running")
		}
		found, err := site.PersonalData(ctx)
		tables := strings.Join(found.Tables, ", ")
		switch {
		case err != nil:
			return Failed(err)
		case found.Unknown:
			return Findingf(Skipped, "there is no MySQL or MariaDB table to look at; import the site's database, and run doctor again")
		case tables == "":
			return Findingf(OK, "no table or column name suggests that personal data would remain after sanitising; ralph does not look at the rows themselves")
		case found.Sanitized:
			return Findingf(Warning, "these tables probably still contain personal data after sanitising, and the agent can read them; "+
				"empty them in db.sanitize, as with \"drush sql:query 'TRUNCATE %s'\":\n%s", found.Tables[0], tables)
		}
		return Findingf(Warning, "nothing is sanitised with these settings, so if the data comes from production, the agent can read personal data in:\n%s", tables)
	}}
}
