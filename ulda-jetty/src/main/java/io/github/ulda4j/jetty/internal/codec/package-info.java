/**
 * Engine.IO frames in and out: the bounded assembler, the packet decoder and the packet encoder.
 */
@NullMarked
package io.github.ulda4j.jetty.internal.codec;

import org.jspecify.annotations.NullMarked;
