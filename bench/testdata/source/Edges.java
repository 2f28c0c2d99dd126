import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.tools.*;

/** Prints, for the Java files under a folder, each file that declares a type which another names, as javac binds them. */
public class Edges {
    public static void main(String[] args) throws Exception {
        Path root = Path.of(args[0]).toRealPath();
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null);
        List<Path> sources = Files.walk(root).filter(p -> p.toString().endsWith(".java") && !p.endsWith("module-info.java")).toList();
        List<String> options = new ArrayList<>(List.of("-proc:none", "-XDshould-stop.ifError=FLOW"));
        options.addAll(List.of(args).subList(1, args.length));
        JavacTask task = (JavacTask) compiler.getTask(null, files, error -> {}, options, null, files.getJavaFileObjectsFromPaths(sources));
        Iterable<? extends CompilationUnitTree> units = task.parse();
        task.analyze();
        Trees trees = Trees.instance(task);
        Set<String> edges = new TreeSet<>();
        Map<TypeElement, Optional<Path>> homes = new HashMap<>();
        for (CompilationUnitTree unit : units) {
            String text = unit.getSourceFile().getCharContent(true).toString();
            new TreePathScanner<Void, Void>() {
                final Path from = relative(unit);

                @Override public Void visitIdentifier(IdentifierTree node, Void unused) {
                    note(node, node.getName());
                    return null;
                }

                @Override public Void visitMemberSelect(MemberSelectTree node, Void unused) {
                    note(node, node.getIdentifier());
                    return super.visitMemberSelect(node, unused);
                }

                void note(Tree node, Name name) {
                    int end = (int) trees.getSourcePositions().getEndPosition(unit, node);
                    boolean written = text.startsWith(name.toString(), end - name.length()); // javac adds the types that it infers
                    if (written && trees.getElement(getCurrentPath()) instanceof TypeElement type) {
                        homes.computeIfAbsent(type, t -> Optional.ofNullable(trees.getPath(t)).map(at -> relative(at.getCompilationUnit())))
                            .ifPresent(home -> edges.add(from + "\t" + home));
                    }
                }

                Path relative(CompilationUnitTree of) {
                    return root.relativize(Path.of(of.getSourceFile().toUri()));
                }
            }.scan(unit, null);
        }
        edges.forEach(System.out::println);
    }
}
