package io.github.ulda4j.internal.protocol;

import io.github.ulda4j.Action;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a client asked for, after validation. */
public sealed interface Command {
  /** The name under which the command is counted. */
  String name();

  record Hello() implements Command {
    @Override
    public String name() {
      return "hello";
    }
  }

  record CloseSession() implements Command {
    @Override
    public String name() {
      return "session.close";
    }
  }

  record Read(long[] ids) implements Command {
    @Override
    public String name() {
      return "read";
    }
  }

  /** A create, an update or a mixed delete, whether it came whole or was staged. */
  record Write(Action action, List<Entry> entries) implements Command {
    @Override
    public String name() {
      return switch (action) {
        case CREATE -> "create";
        case DELETE -> "delete";
        default -> "update";
      };
    }

    /** Whether it has the deletion that a delete needs. */
    public boolean isComplete() {
      return action != Action.DELETE || entries.stream().anyMatch(e -> e.action() == Action.DELETE);
    }
  }

  /**
   * A command of the wrong shape.
   *
   * @param token the upload that it was meant for, which it spoils
   */
  record Malformed(@Nullable String token) implements Command {
    @Override
    public String name() {
      return "malformed";
    }
  }

  /**
   * A command that is over a size limit. It is kept because only its upload can tell whether an
   * append or a part has the wrong shape too, which is reported first.
   */
  record Oversized(Command command, Refusal refusal) implements Command {
    @Override
    public String name() {
      return "malformed";
    }
  }

  /** The steps of {@code ulda:transfer}. */
  sealed interface Transfer extends Command {
    @Override
    default String name() {
      return "transfer";
    }
  }

  record Begin(Action action, long count) implements Transfer {}

  record Append(String token, List<Entry> entries) implements Transfer {}

  /** A piece of one resource; the entry's payload is the bytes from {@code offset} on. */
  record Part(String token, Entry piece, long total, long offset) implements Transfer {}

  record Commit(String token) implements Transfer {}

  record Cancel(String token) implements Transfer {}

  record ReadFragment(long id, long offset) implements Transfer {}
}
