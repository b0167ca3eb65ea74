package io.github.ulda4j.storage;

/**
 * A record that has no ID yet.
 *
 * @param witness the first link of its hash chain, of 1 to 167 bytes
 * @param payload its ciphertext, which may be empty
 */
public record NewResource(byte[] witness, byte[] payload) {}
