package io.github.ulda4j.testkit;

import io.github.ulda4j.Action;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An event for a {@link UldaClient} to send. Nothing is validated here, so it can be a bad one. */
public final class Command {
  final String event;
  final Object[] arguments;

  private Command(String event, Object[] arguments) {
    this.event = event;
    this.arguments = arguments;
  }

  /**
   * Makes any event. Maps, collections and {@link Entry} values become JSON, and byte arrays become
   * attachments, at any depth. Give an ID as a string.
   *
   * @param event the event's full name
   * @param arguments its arguments, which may be null
   * @return the command
   */
  public static Command raw(String event, @Nullable Object... arguments) {
    return new Command(event, Arrays.stream(arguments).map(Json::write).toArray());
  }

  /**
   * Makes {@code ulda:hello}.
   *
   * @return the command
   */
  public static Command hello() {
    return raw("ulda:hello", Map.of());
  }

  /**
   * Makes {@code ulda:create}, which is answered with {@link Reply#ids()}.
   *
   * @param entries records with no ID
   * @return the command
   */
  public static Command create(List<Entry> entries) {
    return raw("ulda:create", entries);
  }

  /**
   * Makes {@code ulda:read}, which is answered with {@link Reply#entries()}.
   *
   * @param ids the records to read
   * @return the command
   */
  public static Command read(long... ids) {
    return raw("ulda:read", Arrays.stream(ids).mapToObj(Long::toString).toList());
  }

  /**
   * Makes {@code ulda:update}.
   *
   * @param entries the updates
   * @return the command
   */
  public static Command update(List<Entry> entries) {
    return raw("ulda:update", entries);
  }

  /**
   * Makes {@code ulda:delete}.
   *
   * @param entries deletions, and any updates that go with them
   * @return the command
   */
  public static Command delete(List<Entry> entries) {
    return raw("ulda:delete", entries);
  }

  /**
   * Makes {@code ulda:session.close}.
   *
   * @return the command
   */
  public static Command closeSession() {
    return raw("ulda:session.close", Map.of());
  }

  /**
   * Begins an upload, which is answered with {@link Reply#token()}.
   *
   * @param action what its commit will do
   * @param count how many entries it will have
   * @return the command
   */
  public static Command begin(Action action, int count) {
    String name = action.name().toLowerCase(Locale.ROOT);
    return transfer(Map.of("kind", "begin", "action", name, "count", count));
  }

  /**
   * Adds whole entries to an upload.
   *
   * @param token the upload's token
   * @param entries the entries
   * @return the command
   */
  public static Command append(String token, List<Entry> entries) {
    return transfer(Map.of("kind", "append", "token", token, "items", entries));
  }

  /**
   * Adds a piece of a large entry to an upload.
   *
   * @param token the upload's token
   * @param fragment the piece
   * @return the command
   */
  public static Command part(String token, Fragment fragment) {
    Map<String, Object> body = Json.fields(fragment.entry(), "resourceId");
    body.putAll(Map.of("kind", "part", "token", token));
    body.putAll(Map.of("total", fragment.total(), "offset", fragment.offset()));
    return transfer(body);
  }

  /**
   * Commits an upload, which is answered as its action is.
   *
   * @param token the upload's token
   * @return the command
   */
  public static Command commit(String token) {
    return transfer(Map.of("kind", "commit", "token", token));
  }

  /**
   * Abandons an upload.
   *
   * @param token the upload's token
   * @return the command
   */
  public static Command cancel(String token) {
    return transfer(Map.of("kind", "cancel", "token", token));
  }

  /**
   * Reads a piece of a record, which is answered with {@link Reply#fragment()}.
   *
   * @param id the record's ID
   * @param offset 0 to begin, then the number of bytes received
   * @return the command
   */
  public static Command readFragment(long id, long offset) {
    return transfer(Map.of("kind", "read", "resourceId", Long.toString(id), "offset", offset));
  }

  private static Command transfer(Map<String, Object> body) {
    return raw("ulda:transfer", body);
  }

  @Override
  public String toString() {
    return event;
  }
}
