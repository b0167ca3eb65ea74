package io.github.ulda4j.jetty.internal.codec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.management.ThreadMXBean;
import io.github.ulda4j.internal.protocol.CommandModel;
import io.github.ulda4j.internal.protocol.CommandParser;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;

/**
 * The Jazzer target for everything between a client's bytes and a command. An input is one byte for
 * the length of the pieces, then a polling body. That body in pieces must give what its whole
 * frames give, each event must parse as {@link CommandModel} says, and allocation must stay in
 * proportion.
 */
public final class WireFuzzer {
  static final List<byte[]> SEEDS =
      Stream.of(
              "40{'uldaTransfer':1}|3|40/other,|41|2probe",
              "420['ulda:hello',{}]|421['ulda:session.close',{}]|42['x',1.5e3,null,true,'\\u00e9']",
              "422['ulda:read',['1','9223372036854775807']]",
              "452-3['ulda:create',[{W,P}]]|bAQID|b",
              "452-4['ulda:update',[{'id':'1',W,P},{'id':'2',W,P}]]|bAQ==|3|bAQI=\n",
              "452-5['ulda:delete',[{'id':'1',W},{'id':'2',W,P}]]|bAQ|bAQID\r\nAQID",
              "426['ulda:transfer',{'kind':'begin','action':'update','count':2}]",
              "452-7['ulda:transfer',{'kind':'append','token':'t','items':[{'id':'1',W,P}]}]|bAQ|b",
              "452-8['ulda:transfer',{'kind':'part','token':'t','resourceId':'1',W,P,"
                  + "'total':9,'offset':3}]|bAQID|bAQID",
              "429['ulda:transfer',{'kind':'commit','token':'t'}]",
              "4210['ulda:transfer',{'kind':'cancel','token':'t'}]",
              "4211['ulda:transfer',{'kind':'read','resourceId':'1','offset':0}]")
          .map(seed -> seed.replace("W", "'witness':{'_placeholder':true,'num':0}"))
          .map(seed -> seed.replace("P", "'payload':{'num':1,'_placeholder':true}"))
          .map(seed -> ("\7" + seed.replace('\'', '"').replace('|', '\u001e')).getBytes(ISO_8859_1))
          .toList();

  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final String CLOSED = "closed";

  private WireFuzzer() {}

  /** The working directory is the corpus. */
  public static void fuzzerInitialize() throws IOException {
    for (byte[] seed : SEEDS) {
      Files.write(Path.of("seed" + Arrays.hashCode(seed)), seed);
    }
  }

  public static void fuzzerTestOneInput(byte[] input) {
    if (input.length == 0) {
      return;
    }
    byte[] body = Arrays.copyOfRange(input, 1, input.length);
    int pieceLength = 1 + (input[0] & 0xFF);
    long before = THREADS.getCurrentThreadAllocatedBytes();
    Receiver polling = inPieces(body, pieceLength);
    long allowed = 65_536 + 1024L * input.length;
    if (THREADS.getCurrentThreadAllocatedBytes() - before > allowed) {
      // The first run may have loaded classes.
      before = THREADS.getCurrentThreadAllocatedBytes();
      inPieces(body, pieceLength);
      check(THREADS.getCurrentThreadAllocatedBytes() - before <= allowed, "runaway allocation");
    }
    check(polling.heldBytes() >= 0, "more was released than was charged");
    check(polling.passed.equals(inFrames(body).passed), "pieces and whole frames differ");
    for (Receiver.Delivery delivery : polling.deliveries) {
      List<?> event = delivery.event().data();
      Object expected =
          CommandModel.expect((List<?>) CommandModel.resolve(event, delivery.attachments()));
      Object parsed =
          CommandModel.describe(
              CommandParser.parse(event, delivery.attachments(), ProtocolLimits.MAX_WITNESS));
      check(parsed.equals(expected), "the parser and the model differ");
    }
  }

  static Receiver inPieces(byte[] body, int pieceLength) {
    Receiver receiver = new Receiver(() -> pieceLength);
    try {
      receiver.pollingBody(body);
    } catch (Violation violation) {
      receiver.passed.add(CLOSED);
    }
    return receiver;
  }

  private static Receiver inFrames(byte[] body) {
    Receiver receiver = new Receiver(() -> body.length);
    try {
      for (String frame : new String(body, ISO_8859_1).split("\u001e", -1)) {
        boolean text = !frame.startsWith("b");
        receiver.frame(text ? frame.getBytes(ISO_8859_1) : base64(frame.substring(1)), text);
      }
    } catch (Violation violation) {
      receiver.passed.add(CLOSED);
    }
    return receiver;
  }

  private static byte[] base64(String digits) throws Violation {
    try {
      return Base64.getDecoder().decode(digits.replace("\r", "").replace("\n", ""));
    } catch (IllegalArgumentException malformed) {
      throw new Violation("malformed Base64");
    }
  }

  private static void check(boolean condition, String finding) {
    if (!condition) {
      throw new AssertionError(finding);
    }
  }
}
