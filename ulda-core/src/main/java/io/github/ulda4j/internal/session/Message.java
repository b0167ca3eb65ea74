package io.github.ulda4j.internal.session;

import io.github.ulda4j.Access;
import io.github.ulda4j.internal.budget.SharedCharge;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.storage.Change;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One reply or notification. Watchers who get the same notification share one instance. */
public final class Message {
  /** What a message says. */
  public sealed interface Content {}

  public record Ack(long id, Reply reply) implements Content {}

  /** A notification that fits one {@code ulda:changed}. */
  public record Changed(List<Change> changes) implements Content {}

  /** A notification that needs {@code ulda:changed.part}. */
  public record ChangedInParts(List<Change> changes) implements Content {}

  private final Content content;
  final long footprint;
  final SharedCharge charge;
  private final Supplier<List<Access.Entry>> describe;
  private volatile @Nullable List<Access.Entry> subjects;
  private volatile @Nullable Object encoding;

  public Message(Content content, long footprint, SharedCharge charge) {
    this(content, footprint, charge, List::of);
  }

  /** {@code subjects} describes a notification's resources, and is called only for a policy. */
  public Message(
      Content content, long footprint, SharedCharge charge, Supplier<List<Access.Entry>> subjects) {
    this.describe = subjects;
    this.content = content;
    this.footprint = footprint;
    this.charge = charge;
  }

  public Content content() {
    return content;
  }

  boolean isNotification() {
    return !(content instanceof Ack);
  }

  /** Returns what a recipient must be allowed to read, which is worked out once for all of them. */
  List<Access.Entry> subjects() {
    List<Access.Entry> known = subjects;
    if (known == null) {
      known = describe.get();
      subjects = known;
    }
    return known;
  }

  /** Returns the transport's encoding, which is made once for all recipients. */
  public <T> T encoded(Class<T> type, Function<Content, T> encoder) {
    Object known = encoding;
    if (known == null) {
      known = encoder.apply(content);
      encoding = known;
    }
    return type.cast(known);
  }
}
