#include "effects/oauth.h"

#include "base/hiding.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "effects/tls.h"
#include "effects/url.h"

#include <stdlib.h>

#define TOKEN_TIMEOUT_MS (30 * SECOND_MS)
#define RENEWAL_MARGIN_MS MINUTE_MS

enum { CODE_MAX_BYTES = 40, DESCRIPTION_MAX_BYTES = 400 };

struct token {
    char *identity;
    char *text; /* NULL while there is none */
    int64_t renew_ms;
    struct token_wish *wishes; /* the first one's job is fetching it */
    struct token *next;
};

static void fetch(struct job *job);

static const char *attribute(const struct token_wish *wish, const char *name) {
    return value_text_or_empty(wish->credential, name);
}

const char *basic_authorization(struct arena *arena, const char *user, const char *password) {
    const char *pair = arena_format(arena, "%s:%s", user, password);
    struct buffer header = {.arena = arena};
    buffer_add_text(&header, "Basic ");
    text_add_base64(&header, pair, strlen(pair));
    return buffer_text(&header);
}

static const char *encoded(struct arena *arena, const char *text) {
    struct buffer out = {.arena = arena};
    text_add_percent_encoded(&out, text);
    return buffer_text(&out);
}

static void grant(struct job *job) {
    struct token_wish *wish = job->own;
    wish->token = arena_text(&job->arena, wish->cached->text);
    wish->on_granted(job);
}

static void refuse(struct job *job) {
    const struct token_wish *wish = job->own;
    json_t *outcome = job_failure(job, wish->refusal.is_passing,
                                  arena_format(&job->arena, "no token for the credential \"%s\": %s",
                                               attribute(wish, "name"), wish->refusal.problem));
    value_put_integer(outcome, "retry_after_ms", wish->refusal.retry_after_ms);
    job_end(job, outcome);
}

/* Leaves the token without wishes first, since a job that is told may wish again. */
static void tell_all(struct token *token, struct refusal refusal) {
    struct token_wish *wishes = token->wishes;
    token->wishes = NULL;
    for (struct token_wish *wish = wishes, *next; wish; wish = next) {
        next = wish->next;
        if (wish->job->is_over)
            continue;
        wish->refusal = refusal;
        job_take_step(wish->job, refusal.problem ? refuse : grant);
    }
}

static bool is_plain_word(const char *text) {
    for (const char *at = text; *at; at++)
        if (*at <= ' ' || *at > '~')
            return false;
    return *text != '\0';
}

static void keep(struct token *token, const json_t *reply) {
    struct number seconds;
    int64_t life_ms = HOUR_MS;
    if (json_object_get(reply, "expires_in") &&
        value_as_number(json_object_get(reply, "expires_in"), &seconds))
        life_ms = (int64_t)(1000 * MIN_OF(MAX_OF(seconds.real, 0), 1e9));
    char *text = allocated(strdup(value_text_at(reply, "access_token")));
    free(token->text);
    token->text = text;
    token->renew_ms = steady_clock_ms() + life_ms - MIN_OF(life_ms / 2, RENEWAL_MARGIN_MS);
}

static const char *refresh_token_of(const struct token_wish *wish) {
    const char *name = attribute(wish, "refresh_token");
    return *name ? secret_read(&wish->job->arena, name) : NULL;
}

static const char *client_authorization(const struct token_wish *wish) {
    struct arena *arena = &wish->job->arena;
    return basic_authorization(arena, encoded(arena, attribute(wish, "client_id")),
                               encoded(arena, wish->secret));
}

/* The first line of a member of the reply, without secrets. Empty if there is none that can be shown. */
static const char *quote(const struct token_wish *wish, const json_t *reply, const char *key,
                         size_t max_bytes) {
    struct arena *arena = &wish->job->arena;
    struct hiding hiding = {arena};
    hiding_add(&hiding, wish->secret);
    hiding_add(&hiding, wish->secret ? client_authorization(wish) + strlen("Basic ") : NULL);
    hiding_add(&hiding, refresh_token_of(wish));
    char *text = text_trim(arena, hiding_apply(&hiding, value_text_or_empty(reply, key)));
    text[strcspn(text, "\r\n")] = '\0';
    return text_shorten(arena, text, max_bytes);
}

static const char *describe_refusal(const struct token_wish *wish, long status, const json_t *reply) {
    const char *code = quote(wish, reply, "error", CODE_MAX_BYTES),
               *description = quote(wish, reply, "error_description", DESCRIPTION_MAX_BYTES);
    return arena_format(&wish->job->arena, "token_url answered %ld%s%s%s%s", status,
                        *code               ? ", "
                        : status / 100 == 2 ? " without an access_token"
                                            : "",
                        code, *description ? ": " : "", description);
}

/* Servers know one way for a client to identify itself, or the other. One that objects to what is asked for
 * has understood the first, and its answer to the second would hide that objection. */
static bool is_worth_asking_in_form(const struct token_wish *wish, long status, const json_t *reply) {
    const char *code = value_text_or_empty(reply, "error");
    return (status == 400 || status == 401) && wish->secret && !wish->sends_secret_in_body &&
           !text_equal(code, "invalid_scope") && !text_equal(code, "invalid_target");
}

static void on_fetched(struct job *job) {
    struct token_wish *wish = job->own;
    long status = 0;
    bool is_passing;
    const char *problem = transfer_problem(job, TOKEN_TIMEOUT_MS, &is_passing);
    curl_easy_getinfo(job->transfer, CURLINFO_RESPONSE_CODE, &status);
    json_t *reply = value_try_parse(&job->arena, buffer_text(&job->received), job->received.length);
    const char *token = value_text_at(reply, "access_token");
    if (!problem && is_worth_asking_in_form(wish, status, reply)) {
        wish->sends_secret_in_body = true;
        fetch(job);
        return;
    }
    if (!problem && status / 100 == 2 && token && is_plain_word(token)) {
        keep(wish->cached, reply);
    } else if (!problem) {
        is_passing = transfer_status_is_passing(job);
        problem = describe_refusal(wish, status, reply);
    }
    tell_all(wish->cached, (struct refusal){problem, is_passing, transfer_retry_after_ms(job)});
}

static void add_field(struct buffer *form, const char *name, const char *value) {
    if (value && *value)
        buffer_format(form, "%s%s=%s", form->length ? "&" : "", name, encoded(form->arena, value));
}

static const char *form_of(const struct token_wish *wish, bool names_client) {
    static const char *const passed_on[] = {"scope", "audience", "resource"};
    struct buffer form = {.arena = &wish->job->arena};
    add_field(&form, "grant_type", refresh_token_of(wish) ? "refresh_token" : "client_credentials");
    add_field(&form, "refresh_token", refresh_token_of(wish));
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        add_field(&form, passed_on[i], attribute(wish, passed_on[i]));
    if (names_client) {
        add_field(&form, "client_id", attribute(wish, "client_id"));
        add_field(&form, "client_secret", wish->secret);
    }
    return buffer_text(&form);
}

/* Returns what keeps it from being sent, or NULL. */
static const char *prepare_request(struct job *job) {
    struct token_wish *wish = job->own;
    struct arena *arena = &job->arena;
    struct url url;
    struct error error;
    if (!url_parse(arena, attribute(wish, "token_url"), NULL, &url, &error) ||
        !url_check_host(arena, &url, job->loop->options.allowed_hosts, &error))
        return arena_text(arena, error.message);
    if (*attribute(wish, "refresh_token") && !refresh_token_of(wish))
        return arena_format(arena, "it needs the variable TARRY_SECRET_%s", attribute(wish, "refresh_token"));
    struct curl_slist *headers = NULL;
    CURL *transfer = transfer_prepare(job, url.text, TOKEN_TIMEOUT_MS);
    bool is_basic = wish->secret && !wish->sends_secret_in_body;
    if (is_basic)
        transfer_add_header(job, &headers, "Authorization", client_authorization(wish));
    transfer_add_header(job, &headers, "Accept", "application/json");
    curl_easy_setopt(transfer, CURLOPT_POSTFIELDS, form_of(wish, !is_basic));
    return tls_present_certificate(arena, transfer, wish->credential);
}

static void fetch(struct job *job) {
    const char *problem = prepare_request(job);
    if (problem)
        tell_all(((struct token_wish *)job->own)->cached, (struct refusal){problem});
    else
        transfer_start(job, on_fetched);
}

/* If the job was fetching for others too, the next takes over. */
static void withdraw(struct job *job) {
    struct token_wish *wish = job->own, **first = &wish->cached->wishes, **link = first;
    while (*link && *link != wish)
        link = &(*link)->next;
    if (!*link)
        return;
    *link = wish->next;
    if (link == first && *first && !(*first)->job->is_over)
        job_take_step((*first)->job, fetch);
}

static struct token *find_token(struct loop *loop, const char *identity) {
    struct token *token = loop->tokens;
    while (token && !(token->identity && text_equal(token->identity, identity)))
        token = token->next;
    if (token)
        return token;
    token = allocated(calloc(1, sizeof *token));
    token->next = loop->tokens;
    loop->tokens = token;
    token->identity = allocated(strdup(identity));
    return token;
}

/* The same for credentials that would be given the same token. */
static const char *identity_of(const struct token_wish *wish) {
    static const char *const parts[] = {"token_url", "client_id", "secret",        "scope",
                                        "audience",  "resource",  "refresh_token", "certificate"};
    struct buffer identity = {.arena = &wish->job->arena};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        add_field(&identity, parts[i], attribute(wish, parts[i]));
    return buffer_text(&identity);
}

void oauth_wish(struct token_wish *wish) {
    struct job *job = wish->job;
    struct token *token = wish->cached = find_token(job->loop, identity_of(wish));
    if (token->text && steady_clock_ms() < token->renew_ms &&
        !(wish->refused && text_equal(wish->refused, token->text))) {
        grant(job);
        return;
    }
    struct token_wish **link = &token->wishes;
    while (*link)
        link = &(*link)->next;
    *link = wish;
    wish->next = NULL;
    job->on_over = withdraw;
    if (token->wishes == wish)
        fetch(job);
}

void oauth_forget_all(struct loop *loop) {
    for (struct token *token; (token = loop->tokens);) {
        loop->tokens = token->next;
        free(token->identity);
        free(token->text);
        free(token);
    }
}
