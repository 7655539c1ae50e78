/* The commands, in the order of the help, and the options that several share. */
#include "cli/commands/commands.h"

const struct command_spec *const all_commands[] = {
    &run_command,      &serve_command,    &validate_command, &test_command,        &schema_command,
    &deploy_command,   &start_command,    &follow_command,   &signal_command,      &event_command,
    &set_command,      &runs_command,     &failures_command, &bulk_command,        &show_command,
    &explain_command,  &history_command,  &jobs_command,     &events_command,      &approvals_command,
    &approval_command, &approve_command,  &reject_command,   &complete_command,    &reassign_command,
    &person_command,   &cancel_command,   &pause_command,    &resume_command,      &retry_command,
    &skip_command,     &jump_command,     &wake_command,     &migrate_command,     &erase_command,
    &upload_command,   &download_command, &flows_command,    &definitions_command, &remove_command,
    &releases_command, &rollback_command, &export_command,   &token_command,       &backup_command,
    &check_command,    &copy_command,     &audit_command,    &records_command,     &record_command,
    &stats_command,    &queues_command,
};
const size_t command_count = COUNT_OF(all_commands);

const struct option data_option = {"data", "DIR", "The data folder", "tarry-data", true};
const struct option url_option = {"url", "URL", "Use the engine at this address instead",
                                  .has_variable = true};
const struct option token_option = {"token", "TOKEN", "The token for --url", .has_variable = true};
const struct option listen_option = {"listen", "HOST:PORT", "Where to answer HTTP", "127.0.0.1:7420", true};
const struct option clock_option = {"clock", "TIME", "Use a manual clock that starts at this time, for tests",
                                    .has_variable = true};
const struct option json_option = {"json", NULL, "Print JSON, for programs"};
const struct option pass_option = {"pass", "N[,N...]",
                                   "The foreach pass, from 0; with one foreach in another, such as 2,0"};
const struct option allow_hosts_option = {"allow-hosts", "HOSTS",
                                          "Call only these: host, host:port or *.domain, with commas",
                                          .has_variable = true};
const struct option ca_file_option = {"ca-file", "FILE", "Trust these certificates too (PEM)",
                                      .has_variable = true};
const struct option smtp_option = {
    "smtp", "URL", "The mail server: smtp://user@host:587, with TARRY_SMTP_PASSWORD", .has_variable = true};
const struct option smtp_credential_option = {
    "smtp-credential", "NAME", "Log in there with this oauth2 credential instead", .has_variable = true};
const struct option mail_from_option = {"mail-from", "ADDRESS", "The sender of mails", .has_variable = true};
const struct option public_url_option = {
    "public-url", "URL", "Where people reach this engine, for mailed links", .has_variable = true};
const struct option database_option = {"database", "URL", "Use PostgreSQL instead: postgres://user@host/name",
                                       .has_variable = true};
const struct option retention_option = {
    "retention", "DURATION", "How long ended runs are kept, or forever; 30d for serve", .has_variable = true};
const struct option audit_retention_option = {"audit-retention", "DURATION",
                                              "How long the audit trail is kept", "forever", true};
const struct option reason_option = {"reason", "TEXT", "Why, for the audit trail"};
const struct option log_format_option = {"log-format", "FORMAT", "text or json", "text", true};
const struct option tls_cert_option = {"tls-cert", "FILE", "Answer HTTPS with this certificate chain (PEM)",
                                       .has_variable = true};
const struct option tls_key_option = {"tls-key", "FILE", "Its private key (PEM)", .has_variable = true};
