/* Authenticates and encrypts the frames of one connection between daemons.
 *
 * Each end sends a fresh nonce. The keys come from both nonces and a shared secret, and frames are
 * numbered, so nothing can be replayed, within a connection or from an earlier one. */
#ifndef PVMLB_WIRE_CIPHER_H
#define PVMLB_WIRE_CIPHER_H

#include <sodium.h>
#include <stdbool.h>

enum { CIPHER_TAG_BYTES = crypto_secretbox_MACBYTES };

/* A secret, a public key or a nonce. */
struct key {
    unsigned char bytes[crypto_secretbox_KEYBYTES];
};

struct key_text {
    char hex[2 * sizeof(struct key) + 1];
};

struct key_pair {
    struct key public_key;
    struct key secret_key;
};

struct key key_random(void);
struct key_text key_to_text(const struct key *key);
bool key_from_text(struct key *key, const char *hex);
struct key_pair key_pair_random(void);
/* The secret that only we and the owner of THEIRS can work out. */
bool key_agree(struct key *secret, const struct key_pair *ours, const struct key *theirs);

struct cipher {
    struct key sending;
    struct key receiving;
    uint64_t sent;
    uint64_t received;
};

struct cipher cipher_start(const struct key *secret, const struct key *our_nonce,
                           const struct key *their_nonce, bool is_client);
/* In place. FRAME is a tag followed by the text, BYTES in all. */
void cipher_seal(struct cipher *cipher, unsigned char *frame, size_t bytes);
bool cipher_open(struct cipher *cipher, unsigned char *frame, size_t bytes);

#endif
