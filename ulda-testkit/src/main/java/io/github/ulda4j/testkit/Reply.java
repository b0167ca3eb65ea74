package io.github.ulda4j.testkit;

import io.github.ulda4j.ErrorCode;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.json.JSONObject;
import org.jspecify.annotations.Nullable;

/**
 * How a command ended: with success, with a refusal, or with no answer at all. Compare it with
 * {@link #OK}, {@link #refused} or {@link #UNANSWERED}. The methods that return a success's data
 * throw {@link AssertionError} for any other reply, and for one that breaks the protocol.
 */
public final class Reply {
  /** A success that carries no data. */
  public static final Reply OK = new Reply(new JSONObject().put("ok", true));

  /** The connection ended first. A write may or may not have been applied. */
  public static final Reply UNANSWERED = new Reply(new JSONObject());

  private final JSONObject body;

  private Reply(JSONObject body) {
    this.body = body;
  }

  static Reply of(Object[] arguments) {
    Json.require(arguments.length == 1, "a reply with one argument");
    JSONObject body = Json.as(JSONObject.class, arguments[0]);
    Reply reply = new Reply(body);
    Json.require(reply.isOk() || reply.error().isPresent(), "a success or a plain refusal");
    return reply;
  }

  /**
   * Describes a refusal.
   *
   * @param code its reason
   * @return a reply that equals every refusal with that code
   */
  public static Reply refused(ErrorCode code) {
    return new Reply(new JSONObject().put("ok", false).put("error", code.wireName()));
  }

  /**
   * Tells whether the command succeeded.
   *
   * @return true for a success, with or without data
   */
  public boolean isOk() {
    return body.opt("ok") instanceof Boolean ok && ok;
  }

  /**
   * Tells why the command was refused.
   *
   * @return the code, or nothing if it succeeded or was not answered
   */
  public Optional<ErrorCode> error() {
    return Arrays.stream(ErrorCode.values()).filter(code -> equals(refused(code))).findAny();
  }

  /**
   * Reads the reply to a create.
   *
   * @return the new IDs
   */
  public List<Long> ids() {
    return Json.batch(field("data")).stream().map(Json::id).toList();
  }

  /**
   * Reads the reply to a read.
   *
   * @return the records
   */
  public List<Entry> entries() {
    return Json.batch(field("data")).stream().map(Json::entry).toList();
  }

  /**
   * Reads the reply to the beginning of an upload.
   *
   * @return the upload's token
   */
  public String token() {
    String token = Json.as(String.class, field("token"));
    Json.require(token.matches("[0-9a-f]{32}"), "a token of 32 hex digits");
    return token;
  }

  /**
   * Reads the reply to a step of a large read.
   *
   * @return the piece
   */
  public Fragment fragment() {
    return Json.fragment(
        Json.object(field("data"), "id", "witness", "payload", "total", "offset"), "id");
  }

  /** Fails unless this is {@link #OK}. */
  void requireOk() {
    success("ok");
  }

  private Object field(String name) {
    return success("ok", name).get(name);
  }

  private JSONObject success(String... keys) {
    if (!isOk()) {
      throw new AssertionError("expected success, but the command was " + this);
    }
    return Json.object(body, keys);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Reply reply && Json.plain(body).equals(Json.plain(reply.body));
  }

  @Override
  public int hashCode() {
    return Json.keys(body).hashCode();
  }

  @Override
  public String toString() {
    if (isOk()) {
      return body.length() == 1 ? "ok" : "ok with data";
    }
    return error().map(code -> "refused with " + code.wireName()).orElse("unanswered");
  }
}
