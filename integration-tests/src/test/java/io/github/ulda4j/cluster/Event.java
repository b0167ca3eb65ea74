package io.github.ulda4j.cluster;

import io.github.ulda4j.testkit.Reply;
import java.util.List;

/** Something that happened on a connection. Times are those of {@link History#now()}. */
sealed interface Event {
  /** How a command ended. */
  enum Outcome {
    OK,
    CONFLICT,
    NOT_FOUND,
    OVER_QUOTA,
    /** Refused because the server is stopping or cannot reach the database. */
    UNAVAILABLE,
    UNANSWERED;

    static Outcome of(Reply reply) {
      if (reply.error().isEmpty()) {
        return reply.isOk() ? OK : UNANSWERED;
      }
      return switch (reply.error().get()) {
        case CONFLICT -> CONFLICT;
        case NOT_FOUND -> NOT_FOUND;
        case TOO_LARGE -> OVER_QUOTA;
        case NOT_READY, STORAGE_ERROR -> UNAVAILABLE;
        default -> throw new AssertionError("a valid command was " + reply);
      };
    }

    boolean isRefusal() {
      return this != OK && this != UNANSWERED;
    }
  }

  /** A create, an update or a delete, ordinary or staged. */
  record Write(List<Version> versions, Outcome outcome, long sentAt, long endedAt)
      implements Event {
    long number() {
      return versions.get(0).write();
    }
  }

  /** A read, whole or in fragments. */
  record Read(List<Long> ids, List<Version> found, Outcome outcome, long sentAt, long endedAt)
      implements Event {}

  /** A notification. */
  record Changed(List<Version> updated, List<Long> deleted, boolean fragmented, long takenAt)
      implements Event {}

  /**
   * The notifications that came before the last reply are all in the transcript by now.
   *
   * @param due every commit known before this time must be among them
   */
  record Drained(long due) implements Event {}
}
