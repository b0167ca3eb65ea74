package io.github.ulda4j.internal.protocol;

import static io.github.ulda4j.internal.protocol.Refusal.requireValid;

import io.github.ulda4j.Action;
import io.github.ulda4j.Limit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Turns one event into a {@link Command}. The whole shape is checked before any size.
 *
 * <p>The event is a tree of {@link List}, {@link Map}, {@link String}, {@link Number} and {@link
 * Attachment}. A decoder marks an object with a repeated key by adding a field to it.
 */
public final class CommandParser {
  private static final int MAX_ID_DIGITS = 19;
  private static final Set<String> UPLOAD_STEPS = Set.of("append", "part", "commit", "cancel");

  private final List<byte[]> attachments;
  private long binaryBytes;
  private int longestWitness;
  private int longestList;

  private CommandParser(List<byte[]> attachments) {
    this.attachments = attachments;
  }

  /** Parses the event's name and its arguments, without the callback. */
  public static Command parse(List<?> event, List<byte[]> attachments, long maxWitness) {
    CommandParser parser = new CommandParser(attachments);
    try {
      requireValid(event.size() == 2);
      Command command = parser.command(text(event.get(0)), event.get(1));
      return parser.checkSizes(command, maxWitness);
    } catch (Refusal refusal) {
      return new Command.Malformed(uploadNamedBy(event));
    }
  }

  /** Finds the token in a step of an upload, whatever else is wrong with the event. */
  private static @Nullable String uploadNamedBy(List<?> event) {
    if (event.size() > 1
        && Objects.equals(event.get(0), "ulda:transfer")
        && event.get(1) instanceof Map<?, ?> body
        && body.get("kind") instanceof String kind
        && UPLOAD_STEPS.contains(kind)
        && body.get("token") instanceof String token) {
      return token;
    }
    return null;
  }

  private Command command(String name, @Nullable Object body) throws Refusal {
    return switch (name) {
      case "ulda:update" -> write(Action.UPDATE, body);
      case "ulda:create" -> write(Action.CREATE, body);
      case "ulda:delete" -> write(Action.DELETE, body);
      case "ulda:read" -> read(body);
      case "ulda:transfer" -> transfer(object(body));
      case "ulda:hello" -> exactly(object(body), 0, new Command.Hello());
      case "ulda:session.close" -> exactly(object(body), 0, new Command.CloseSession());
      default -> throw Refusal.malformed();
    };
  }

  private Command read(@Nullable Object body) throws Refusal {
    List<?> items = list(body);
    long[] ids = new long[items.size()];
    for (int i = 0; i < ids.length; i++) {
      ids[i] = id(items.get(i));
    }
    requireDistinct(ids.clone());
    return new Command.Read(ids);
  }

  private Command write(Action action, @Nullable Object body) throws Refusal {
    Command.Write write = new Command.Write(action, entries(body));
    for (Entry entry : write.entries()) {
      requireValid(entry.suits(action));
    }
    requireValid(write.isComplete());
    return write;
  }

  private Command transfer(Map<?, ?> body) throws Refusal {
    return switch (text(body.get("kind"))) {
      case "begin" ->
          exactly(
              body, 3, new Command.Begin(action(body.get("action")), number(body.get("count"), 1)));
      case "append" ->
          exactly(body, 3, new Command.Append(token(body), entries(body.get("items"))));
      case "part" -> part(token(body), body);
      case "commit" -> exactly(body, 2, new Command.Commit(token(body)));
      case "cancel" -> exactly(body, 2, new Command.Cancel(token(body)));
      case "read" ->
          exactly(
              body,
              3,
              new Command.ReadFragment(id(body.get("resourceId")), number(body.get("offset"), 0)));
      default -> throw Refusal.malformed();
    };
  }

  private Command part(String token, Map<?, ?> body) throws Refusal {
    boolean hasId = body.containsKey("resourceId");
    long id = hasId ? id(body.get("resourceId")) : Entry.NEW;
    Entry piece = new Entry(id, witness(body.get("witness")), bytes(body.get("payload")));
    long total = number(body.get("total"), 0);
    long offset = number(body.get("offset"), 0);
    requireValid(piece.size() <= total - offset && (piece.size() > 0 || total == 0));
    return exactly(body, hasId ? 7 : 6, new Command.Part(token, piece, total, offset));
  }

  private List<Entry> entries(@Nullable Object body) throws Refusal {
    List<?> items = list(body);
    List<Entry> entries = new ArrayList<>(items.size());
    long[] ids = new long[items.size()];
    for (Object item : items) {
      Entry entry = entry(object(item));
      ids[entries.size()] = entry.id();
      entries.add(entry);
    }
    requireDistinct(ids);
    return entries;
  }

  private Entry entry(Map<?, ?> fields) throws Refusal {
    boolean hasId = fields.containsKey("id");
    boolean hasPayload = !hasId || fields.containsKey("payload");
    Entry entry =
        new Entry(
            hasId ? id(fields.get("id")) : Entry.NEW,
            witness(fields.get("witness")),
            hasPayload ? bytes(fields.get("payload")) : null);
    return exactly(fields, hasId && hasPayload ? 3 : 2, entry);
  }

  private Command checkSizes(Command command, long maxWitness) {
    boolean longPart =
        command instanceof Command.Part part && part.piece().size() > ProtocolLimits.MAX_FRAGMENT;
    if (longPart
        || longestList > ProtocolLimits.MAX_ENTRIES
        || binaryBytes > ProtocolLimits.MAX_BINARY) {
      return new Command.Oversized(command, Refusal.overProtocolLimit());
    }
    if (longestWitness > maxWitness) {
      return new Command.Oversized(command, Refusal.over(Limit.WITNESS_BYTES));
    }
    return command;
  }

  private static String token(Map<?, ?> body) throws Refusal {
    return text(body.get("token"));
  }

  private byte[] witness(@Nullable Object value) throws Refusal {
    byte[] witness = bytes(value);
    requireValid(witness.length > 0);
    longestWitness = Math.max(longestWitness, witness.length);
    return witness;
  }

  /** Each use of an attachment counts, because each is stored and published on its own. */
  private byte[] bytes(@Nullable Object value) throws Refusal {
    if (value instanceof Attachment attachment) {
      byte[] bytes = attachments.get(attachment.index());
      binaryBytes += bytes.length;
      return bytes;
    }
    throw Refusal.malformed();
  }

  private List<?> list(@Nullable Object value) throws Refusal {
    if (value instanceof List<?> list && !list.isEmpty()) {
      longestList = Math.max(longestList, list.size());
      return list;
    }
    throw Refusal.malformed();
  }

  private static long id(@Nullable Object value) throws Refusal {
    String digits = text(value);
    requireValid(!digits.isEmpty() && digits.length() <= MAX_ID_DIGITS && digits.charAt(0) != '0');
    long id = 0;
    for (int i = 0; i < digits.length(); i++) {
      char digit = digits.charAt(i);
      requireValid(digit >= '0' && digit <= '9');
      id = id * 10 + (digit - '0');
    }
    // Nineteen digits stay below 2^64, so an ID above the maximum has wrapped to a negative.
    requireValid(id > 0);
    return id;
  }

  private static Action action(@Nullable Object value) throws Refusal {
    return switch (text(value)) {
      case "create" -> Action.CREATE;
      case "update" -> Action.UPDATE;
      case "delete" -> Action.DELETE;
      default -> throw Refusal.malformed();
    };
  }

  /** A whole number. One beyond the range of long becomes its maximum, which no limit admits. */
  private static long number(@Nullable Object value, long minimum) throws Refusal {
    if (value instanceof Number number
        && number.doubleValue() % 1 == 0
        && number.doubleValue() >= (double) minimum) {
      return (long) number.doubleValue();
    }
    throw Refusal.malformed();
  }

  private static String text(@Nullable Object value) throws Refusal {
    if (value instanceof String text) {
      return text;
    }
    throw Refusal.malformed();
  }

  private static Map<?, ?> object(@Nullable Object value) throws Refusal {
    if (value instanceof Map<?, ?> object) {
      return object;
    }
    throw Refusal.malformed();
  }

  /** Returns what was parsed from an object, if the object has no other field. */
  private static <T> T exactly(Map<?, ?> object, int fields, T parsed) throws Refusal {
    requireValid(object.size() == fields);
    return parsed;
  }

  private static void requireDistinct(long[] scratch) throws Refusal {
    Arrays.sort(scratch);
    for (int i = 1; i < scratch.length; i++) {
      requireValid(scratch[i] == Entry.NEW || scratch[i] != scratch[i - 1]);
    }
  }
}
