package io.github.ulda4j;

import java.util.Locale;

/** The eight ways in which a command is refused. A refused command has written nothing. */
public enum ErrorCode {
  /** The command, a field or an ID is malformed. */
  INVALID_REQUEST,
  /** A size is over its limit, or a budget has no room. */
  TOO_LARGE,
  /** A record does not exist. */
  NOT_FOUND,
  /** The stored or the candidate witness is malformed. */
  INVALID_WITNESS,
  /** The candidate witness does not continue the stored one. */
  CONFLICT,
  /** The {@link AccessPolicy} or the {@link ProofVerifier} said no. */
  INVALID_PROOF,
  /** The server is stopping, the session has ended, or a read waited too long for memory. */
  NOT_READY,
  /** Storage or a plugin failed before anything was written. */
  STORAGE_ERROR;

  private final String wireName = name().toLowerCase(Locale.ROOT);

  /** Returns the code as clients see it, such as {@code not_found}. */
  public String wireName() {
    return wireName;
  }
}
