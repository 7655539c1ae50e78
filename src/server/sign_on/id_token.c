/* The checks of OpenID Connect Core 1.0, section 3.1.3.7. */
#include "server/sign_on/visit.h"

#include "base/text.h"
#include "base/timestamp.h"

#include <cjose/cjose.h>
#include <openssl/err.h>

enum { CLOCK_SKEW_S = 120, RSA_KEY_MIN_BITS = 2048 };

/* Only algorithms with public keys: with the others, whoever knows the client's secret could be anybody. */
static const char *key_type_for(const char *algorithm) {
    static const char *const algorithms[] = {"RS256", "RS384", "RS512", "PS256", "PS384",
                                             "PS512", "ES256", "ES384", "ES512"};
    for (size_t i = 0; i < COUNT_OF(algorithms); i++)
        if (text_equal(algorithm, algorithms[i]))
            return *algorithm == 'E' ? "EC" : "RSA";
    return NULL;
}

static bool is_absent_or(const json_t *key, const char *member, const char *wanted) {
    return !wanted || !value_text_at(key, member) || text_equal(value_text_at(key, member), wanted);
}

/* cjose keeps the state of a check in the token, so each key gets a fresh one. */
static bool is_signed_by(const char *token, const char *key_json) {
    cjose_jwk_t *key = cjose_jwk_import(key_json, strlen(key_json), NULL);
    cjose_jws_t *parsed = cjose_jws_import(token, strlen(token), NULL);
    bool is_signed = key && parsed &&
                     (cjose_jwk_get_kty(key, NULL) != CJOSE_JWK_KTY_RSA ||
                      cjose_jwk_get_keysize(key, NULL) >= RSA_KEY_MIN_BITS) &&
                     cjose_jws_verify(parsed, key, NULL);
    cjose_jws_release(parsed);
    if (key)
        cjose_jwk_release(key);
    ERR_clear_error();
    return is_signed;
}

static bool check_signature(struct visit *visit, const char *token, const json_t *header) {
    const char *algorithm = value_text_or_empty(header, "alg"), *type = key_type_for(algorithm);
    if (!type)
        return visit_refuse(
            visit, CAUSE_ID_TOKEN,
            "the ID token's algorithm is \"%s\"; have the provider sign with RS256, PS256 or ES256",
            provider_quote(visit, algorithm));
    if (json_object_get(header, "crit"))
        return visit_refuse(visit, CAUSE_ID_TOKEN, "the ID token demands an extension that tarry lacks");
    const json_t *published = provider_fetch(visit, "jwks_uri", NULL),
                 *keys = json_object_get(published, "keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        if (text_equal(value_text_or_empty(key, "kty"), type) && is_absent_or(key, "use", "sig") &&
            is_absent_or(key, "alg", algorithm) && is_absent_or(key, "kid", value_text_at(header, "kid")) &&
            is_signed_by(token, value_to_json(visit->arena, key)))
            return true;
    }
    return published &&
           visit_refuse(visit, CAUSE_ID_TOKEN,
                        "the ID token's signature fits none of the provider's keys (an RSA key needs "
                        "2,048 bits)");
}

/* It may be for others as well, if it was issued to us. */
static bool is_for(const json_t *claims, const char *client_id) {
    const json_t *audience = json_object_get(claims, "aud");
    const char *party = value_text_at(claims, "azp");
    bool is_named = json_is_string(audience) ? text_equal(json_string_value(audience), client_id)
                                             : provider_lists(audience, client_id);
    return is_named && (party ? text_equal(party, client_id) : json_array_size(audience) <= 1);
}

/* The provider goes by real time, also where the engine has a manual clock. */
static bool check_times(struct visit *visit, const json_t *claims) {
    double now_s = (double)wall_clock_ms() / 1000;
    if (!json_is_number(json_object_get(claims, "exp")))
        return visit_refuse(visit, CAUSE_ID_TOKEN, "the ID token has no expiry");
    if (json_number_value(json_object_get(claims, "exp")) <= now_s - CLOCK_SKEW_S)
        return visit_refuse(visit, CAUSE_ID_TOKEN, "the ID token has expired; check the engine's clock");
    return MAX_OF(json_number_value(json_object_get(claims, "nbf")),
                  json_number_value(json_object_get(claims, "iat"))) <= now_s + CLOCK_SKEW_S ||
           visit_refuse(visit, CAUSE_ID_TOKEN, "the ID token is not valid yet; check the engine's clock");
}

static bool check_claims(struct visit *visit, const json_t *claims, const char *nonce) {
    const char *issuer = value_text_or_empty(claims, "iss");
    if (!text_equal(issuer, value_text_at(visit->provider, "issuer")))
        return visit_refuse(visit, CAUSE_ID_TOKEN, "the ID token is from another issuer, \"%s\"",
                            provider_quote(visit, issuer));
    if (!is_for(claims, visit->settings->client_id))
        return visit_refuse(visit, CAUSE_ID_TOKEN, "the ID token's audience is another client");
    if (!text_equal(value_text_or_empty(claims, "nonce"), nonce))
        return visit_refuse(visit, CAUSE_ID_TOKEN, "the ID token's nonce is that of another sign-in");
    if (!*value_text_or_empty(claims, "sub"))
        return visit_refuse(visit, CAUSE_ID_TOKEN, "the ID token has no subject");
    return check_times(visit, claims);
}

/* One of a token's three parts. It is read apart from cjose, so that an unknown algorithm can be named. */
static json_t *read_part(struct arena *arena, const char *part) {
    uint8_t *bytes = NULL;
    size_t length = 0;
    if (!part || !*part || !cjose_base64url_decode(part, strlen(part), &bytes, &length, NULL))
        return NULL;
    arena_defer(arena, cjose_get_dealloc(), bytes);
    json_t *value = value_try_parse(arena, (const char *)bytes, length);
    return json_is_object(value) ? value : NULL;
}

json_t *id_token_verify(struct visit *visit, const char *token, const char *nonce) {
    char *rest = arena_text(visit->arena, token);
    json_t *header = read_part(visit->arena, strsep(&rest, "."));
    json_t *claims = read_part(visit->arena, strsep(&rest, "."));
    if (!header || !claims || !rest || strchr(rest, '.')) {
        visit_refuse(visit, CAUSE_ID_TOKEN,
                     json_object_get(header, "enc")
                         ? "the ID token is encrypted; have the provider only sign it"
                         : "the ID token is malformed");
        return NULL;
    }
    return check_signature(visit, token, header) && check_claims(visit, claims, nonce) ? claims : NULL;
}
