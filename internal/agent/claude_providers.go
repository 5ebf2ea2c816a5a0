package agent

import "ralph/internal/config"

// The lists here hold patterns of variables' names, as config.NameIn reads them.
const (
	customHeaders = "ANTHROPIC_CUSTOM_HEADERS"
	baseURL       = "ANTHROPIC_BASE_URL"

	// anyProvider goes to the agent whoever is billed, and anyProviderOnHost only where it can see this machine's files.
	anyProvider = config.ModelVariables + " " + customHeaders + ` CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY*
		HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy`
	anyProviderOnHost = `NODE_EXTRA_CA_CERTS SSL_CERT_FILE CLAUDE_CODE_CERT_STORE ANTHROPIC_PROFILE ANTHROPIC_CONFIG_DIR`

	// modelSecrets serve the model alone, so they are kept from other jobs even when they are not in use.
	modelSecrets = customHeaders + ` CLAUDE_CODE_CLIENT_KEY_PASSPHRASE ANTHROPIC_AWS_API_KEY ANTHROPIC_FOUNDRY_AUTH_TOKEN`
	// cloudSecrets may serve a project's tests too, so they are kept from those only when they log the agent in.
	cloudSecrets = `AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_CONTAINER_AUTHORIZATION_TOKEN
		AZURE_CLIENT_SECRET AZURE_CLIENT_CERTIFICATE_PASSWORD`
	// secretFiles and publicFiles hold paths. A container gets a copy of each file.
	secretFiles = `GOOGLE_APPLICATION_CREDENTIALS AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CLIENT_CERTIFICATE_PATH AZURE_FEDERATED_TOKEN_FILE CLAUDE_CODE_CLIENT_KEY`
	publicFiles = `CLAUDE_CODE_CLIENT_CERT AWS_CA_BUNDLE`
)

// cloud is a provider that serves Claude from a customer's own account.
type cloud struct {
	name string
	// switches choose it, and variables say where it is.
	switches, variables string
	// keys log in to the models alone. Without one, the cloud's general credentials in account do.
	keys, account string
	// accountOnHost finds those credentials on this machine.
	accountOnHost string
	// indicators are the variables of which one must be set for the account to have a credential, and advice says how to set one.
	indicators, advice string
}

var (
	aws = &cloud{
		name:     "AWS",
		switches: `CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_MANTLE CLAUDE_CODE_USE_ANTHROPIC_AWS`,
		variables: `ANTHROPIC_BEDROCK_* ANTHROPIC_AWS_BASE_URL ANTHROPIC_AWS_WORKSPACE_ID AWS_REGION AWS_DEFAULT_REGION AWS_ENDPOINT_URL*
			AWS_USE_*_ENDPOINT AWS_EC2_METADATA_* AWS_CA_BUNDLE`,
		keys:          config.BedrockToken + ` ANTHROPIC_AWS_API_KEY`,
		account:       `AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_ROLE_ARN AWS_ROLE_SESSION_NAME AWS_WEB_IDENTITY_TOKEN_FILE`,
		accountOnHost: `AWS_PROFILE AWS_DEFAULT_PROFILE AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_LOGIN_CACHE_DIRECTORY AWS_CONTAINER_*`,
		indicators:    `AWS_ACCESS_KEY_ID AWS_WEB_IDENTITY_TOKEN_FILE`,
		advice:        "set " + config.BedrockToken + " or access keys, or install the AWS CLI 2 so that ralph can export your profile's",
	}
	google = &cloud{
		name:     "Google Cloud",
		switches: `CLAUDE_CODE_USE_VERTEX CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD`,
		variables: `ANTHROPIC_VERTEX_* ANTHROPIC_GOOGLE_CLOUD_* CLOUD_ML_REGION VERTEX_REGION_* GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_QUOTA_PROJECT
			GCLOUD_PROJECT METADATA_SERVER_DETECTION`,
		account:       `GOOGLE_APPLICATION_CREDENTIALS`,
		accountOnHost: `CLOUDSDK_CONFIG CLOUDSDK_ACTIVE_CONFIG_NAME GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES`,
		indicators:    `GOOGLE_APPLICATION_CREDENTIALS`,
		advice:        "set GOOGLE_APPLICATION_CREDENTIALS to the key file of a service account that may only use the models",
	}
	azure = &cloud{
		name:      "Azure",
		switches:  `CLAUDE_CODE_USE_FOUNDRY`,
		variables: `ANTHROPIC_FOUNDRY_BASE_URL ANTHROPIC_FOUNDRY_RESOURCE`,
		keys:      config.FoundryAPIKey + ` ANTHROPIC_FOUNDRY_AUTH_TOKEN`,
		account: `AZURE_TENANT_ID AZURE_CLIENT_ID AZURE_CLIENT_SECRET AZURE_CLIENT_CERTIFICATE_* AZURE_FEDERATED_TOKEN_FILE
			AZURE_AUTHORITY_HOST AZURE_TOKEN_CREDENTIALS`,
		accountOnHost: `AZURE_CONFIG_DIR`,
		indicators:    `AZURE_CLIENT_SECRET AZURE_CLIENT_CERTIFICATE_PATH AZURE_FEDERATED_TOKEN_FILE`,
		advice:        "set " + config.FoundryAPIKey + ", or AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET",
	}
	clouds = []*cloud{aws, azure, google}
)
