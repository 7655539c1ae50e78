#include "effects/oauth.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "effects/url.h"

#include <stdlib.h>

#define TOKEN_TIMEOUT_MS (30 * SECOND_MS)
#define RENEWAL_MARGIN_MS MINUTE_MS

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
    json_t *outcome = value_new_object(&job->arena);
    value_put_text(outcome, "error",
                   arena_format(&job->arena, "no token for the credential \"%s\": %s",
                                attribute(wish, "name"), wish->refusal.problem));
    value_put(outcome, "is_passing", json_boolean(wish->refusal.is_passing));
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

/* Of the reply only the error's code is repeated: the rest might quote the secret. */
static void on_fetched(struct job *job) {
    struct token_wish *wish = job->own;
    long status = 0;
    bool is_passing;
    const char *problem = transfer_problem(job, TOKEN_TIMEOUT_MS, &is_passing);
    curl_easy_getinfo(job->transfer, CURLINFO_RESPONSE_CODE, &status);
    json_t *reply = value_try_parse(&job->arena, buffer_text(&job->received), job->received.length);
    const char *token = value_text_at(reply, "access_token"), *code = value_text_at(reply, "error");
    if (!problem && (status == 400 || status == 401) && !wish->sends_secret_in_body) {
        wish->sends_secret_in_body = true; /* servers know one way or the other */
        fetch(job);
        return;
    }
    if (!problem && status / 100 == 2 && token && is_plain_word(token)) {
        keep(wish->cached, reply);
    } else if (!problem) {
        bool shows_code = code && strlen(code) < 40 && !strstr(code, wish->secret);
        is_passing = http_status_is_passing(status);
        problem = arena_format(&job->arena, "token_url answered %ld%s%s", status, shows_code ? ", " : "",
                               shows_code          ? code
                               : status / 100 == 2 ? " without an access_token"
                                                   : "");
    }
    tell_all(wish->cached, (struct refusal){problem, is_passing, transfer_retry_after_ms(job)});
}

static void fetch(struct job *job) {
    struct token_wish *wish = job->own;
    struct arena *arena = &job->arena;
    struct url url;
    struct error error;
    if (!url_parse(arena, attribute(wish, "token_url"), NULL, &url, &error) ||
        !url_check_host(arena, &url, job->loop->options.allowed_hosts, &error)) {
        tell_all(wish->cached, (struct refusal){arena_text(arena, error.message)});
        return;
    }
    const char *client = encoded(arena, attribute(wish, "client_id")), *secret = encoded(arena, wish->secret);
    struct buffer form = {.arena = arena};
    struct curl_slist *headers = NULL;
    CURL *transfer = transfer_prepare(job, url.text, TOKEN_TIMEOUT_MS);
    buffer_add_text(&form, "grant_type=client_credentials");
    if (*attribute(wish, "scope"))
        buffer_format(&form, "&scope=%s", encoded(arena, attribute(wish, "scope")));
    if (wish->sends_secret_in_body)
        buffer_format(&form, "&client_id=%s&client_secret=%s", client, secret);
    else
        transfer_add_header(job, &headers, "Authorization", basic_authorization(arena, client, secret));
    transfer_add_header(job, &headers, "Accept", "application/json");
    curl_easy_setopt(transfer, CURLOPT_POSTFIELDS, buffer_text(&form));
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

void oauth_wish(struct token_wish *wish) {
    struct job *job = wish->job;
    struct token *token = wish->cached =
        find_token(job->loop, arena_format(&job->arena, "%s\n%s\n%s\n%s", attribute(wish, "token_url"),
                                           attribute(wish, "client_id"), attribute(wish, "scope"),
                                           attribute(wish, "secret")));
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
