#include "server/sign_on/steps.h"

#include "base/emit.h"
#include "base/text.h"

#include <sodium.h>

bool visit_refuse(struct visit *visit, enum cause cause, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&visit->reason, ERROR_INVALID, format, arguments);
    va_end(arguments);
    visit->cause = cause;
    return false;
}

/* As PKCE's method S256 has it. */
static const char *digest(struct arena *arena, const char *text) {
    unsigned char hash[crypto_hash_sha256_BYTES];
    size_t bytes = sodium_base64_ENCODED_LEN(sizeof hash, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
    crypto_hash_sha256(hash, (const unsigned char *)text, strlen(text));
    return sodium_bin2base64(arena_allocate(arena, bytes), bytes, hash, sizeof hash,
                             sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

/* What travels in addresses tells nothing of the secret, nor of what else comes from it. */
static const char *derive(struct arena *arena, const char *purpose, const char *secret) {
    return digest(arena, arena_format(arena, "%s %s", purpose, secret));
}

static const struct param_spec begin_params[] = {
    {"anew", PARAM_BOOLEAN, "Have the provider ask for an account, even if one is signed in there."}};

const struct operation begin_sign_in_operation = {
    "Gives the provider's address, and the secret for `finish`.", .params = PARAM_LIST_OF(begin_params)};

static bool begin(struct visit *visit) {
    struct arena *arena = visit->arena;
    const struct sign_on_settings *settings = visit->settings;
    const char *secret = digest(arena, token_generate(arena));
    if (!provider_discover(visit))
        return false;
    // clang-format off
    const char *query[] = {
        "response_type",         "code",
        "client_id",             settings->client_id,
        "redirect_uri",          settings->console_url,
        "scope",                 settings->scopes,
        "state",                 derive(arena, "state", secret),
        "nonce",                 derive(arena, "nonce", secret),
        "code_challenge",        digest(arena, derive(arena, "verifier", secret)),
        "code_challenge_method", "S256",
        "prompt",                call_flag(visit->call, 0) ? "login" : NULL,
        NULL};
    // clang-format on
    struct buffer *out = call_reply(visit->call, 200);
    emit_object(out, NULL);
    emit_text(out, "url", provider_link(visit, "authorization_endpoint", query));
    emit_text(out, "secret", secret);
    emit_object_end(out);
    return true;
}

enum { SECRET, ANSWER };

static const struct param_spec finish_params[] = {
    [SECRET] = {"secret", PARAM_NAME, "From `begin`.", .is_required = true},
    [ANSWER] = {"answer", PARAM_OBJECT, "The query with which the browser has come back.",
                .is_required = true},
};

const struct operation finish_sign_in_operation = {"Gives the token of a new session.",
                                                   .params = PARAM_LIST_OF(finish_params)};

/* The state comes first, so that a link from elsewhere cannot put its words on the sign-in page. */
static bool check_answer(struct visit *visit, const json_t *answer, const char *secret) {
    if (!text_equal(value_text_or_empty(answer, "state"), derive(visit->arena, "state", secret)))
        return visit_refuse(visit, CAUSE_STALE, "the answer's state is that of another sign-in");
    if (value_text_at(answer, "error"))
        return visit_refuse(visit, CAUSE_DENIED, "the provider has turned the sign-in down (%s)",
                            provider_complaint(visit, answer));
    if (!value_text_at(answer, "code"))
        return visit_refuse(visit, CAUSE_STALE, "the answer has no code");
    if (!provider_discover(visit))
        return false;
    const char *issuer = value_text_at(answer, "iss");
    return !issuer || text_equal(issuer, value_text_at(visit->provider, "issuer")) ||
           visit_refuse(visit, CAUSE_STALE, "the answer is from another issuer, \"%s\"",
                        provider_quote(visit, issuer));
}

static bool finish(struct visit *visit) {
    struct call *call = visit->call;
    const struct sign_on_settings *settings = visit->settings;
    const char *secret = call_text(call, SECRET);
    json_t *answer = call->arguments[ANSWER], *tokens, *claims;
    struct sign_in person;
    if (!check_answer(visit, answer, secret) ||
        !(tokens = provider_redeem(visit, value_text_at(answer, "code"),
                                   derive(visit->arena, "verifier", secret))) ||
        !(claims = id_token_verify(visit, value_text_at(tokens, "id_token"),
                                   derive(visit->arena, "nonce", secret))) ||
        !person_read(visit, claims, value_text_at(tokens, "access_token"), &person))
        return false;
    person.life_ms = settings->session_ms;
    person.sign_out_url =
        provider_link(visit, "end_session_endpoint",
                      (const char *[]){"client_id", settings->client_id, "post_logout_redirect_uri",
                                       settings->console_url, NULL});
    sign_in_prepare(call, person);
    return true;
}

bool sign_in_perform(struct visit *visit) {
    return visit->call->operation == &begin_sign_in_operation ? begin(visit) : finish(visit);
}
