package io.github.ulda4j.examples.notes;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.MimeTypes;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.resource.Resource;

/**
 * Serves the page's files. A browser may use its copy of a file only if the content is the same.
 * Jetty's ResourceHandler goes by dates, even in its ETags, and so mixes the scripts of two
 * versions after a rollback, or when builds give every file one date.
 */
final class PageHandler extends Handler.Abstract {
  /** The page runs its own files only, talks to its own server only, and cannot parse markup. */
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'; trusted-types 'none'";

  private record PageFile(String type, String hash, ByteBuffer content) {}

  private final Map<String, PageFile> files = new HashMap<>();

  PageHandler(Resource directory) throws IOException, NoSuchAlgorithmException {
    load(directory, "/");
  }

  private void load(Resource directory, String path) throws IOException, NoSuchAlgorithmException {
    for (Resource entry : directory.list()) {
      String name = entry.getFileName();
      if (entry.isDirectory()) {
        load(entry, path + name + "/");
      } else {
        files.put(path + name, read(entry));
      }
    }
  }

  private static PageFile read(Resource file) throws IOException, NoSuchAlgorithmException {
    try (InputStream in = file.newInputStream()) {
      byte[] content = in.readAllBytes();
      return new PageFile(
          MimeTypes.DEFAULTS.getMimeByExtension(file.getFileName()),
          HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content)),
          ByteBuffer.wrap(content));
    }
  }

  @Override
  public boolean handle(Request request, Response response, Callback callback) {
    response
        .getHeaders()
        .put("Content-Security-Policy", POLICY)
        .put("X-Content-Type-Options", "nosniff")
        .put(HttpHeader.CACHE_CONTROL, "no-cache");
    String path = Request.getPathInContext(request);
    PageFile file = files.get(path.equals("/") ? "/index.html" : path);
    if (file == null) {
      response.setStatus(HttpStatus.NOT_FOUND_404);
      response.getHeaders().put(HttpHeader.CONTENT_TYPE, "text/plain;charset=utf-8");
      Content.Sink.write(response, true, "This link is damaged. Ask for it again.", callback);
      return true;
    }
    response.getHeaders().put(HttpHeader.ETAG, '"' + file.hash() + '"');
    // A proxy that compresses adds to the tag.
    String known = request.getHeaders().get(HttpHeader.IF_NONE_MATCH);
    if (known != null && known.contains(file.hash())) {
      response.setStatus(HttpStatus.NOT_MODIFIED_304);
      callback.succeeded();
    } else {
      response.getHeaders().put(HttpHeader.CONTENT_TYPE, file.type());
      response.write(true, file.content().slice(), callback);
    }
    return true;
  }
}
