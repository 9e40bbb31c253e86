package io.tidewire.agent.weave;

import java.util.function.UnaryOperator;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.Opcodes;

/** Rewrites a class file. */
final class ClassFiles {
    /** The low byte of the major version. */
    private static final int VERSION = 7;

    private ClassFiles() {}

    /** The reader refuses the version of a newer JDK. It is shown an older one, as the rest is copied unread. */
    static byte[] rewrite(byte[] original, UnaryOperator<ClassVisitor> change) {
        byte[] shown = original.clone();
        shown[VERSION] = (byte) Math.min(original[VERSION], Opcodes.V17);
        ClassReader reader = new ClassReader(shown);
        ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
        reader.accept(change.apply(writer), 0);
        byte[] changed = writer.toByteArray();
        changed[VERSION] = original[VERSION];
        return changed;
    }
}
