/** The parts of the token login: a token's checks, its issuers, and their keys. */
@NullMarked
package io.github.ulda4j.jetty.internal.token;

import org.jspecify.annotations.NullMarked;
