-- Evaluates parsed expressions, totals a map, and uses lazy lists, big integers, threads and exceptions.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Control.Monad.ST
import Data.Char (isDigit)
import Data.List (foldl', sortOn)
import qualified Data.Map.Strict as Map
import Data.STRef
import Text.ParserCombinators.ReadP
import Text.Printf

data Term = Number Integer | Apply (Integer -> Integer -> Integer) Term Term

term :: ReadP Term
term = foldr level atom [[('+', (+)), ('-', (-))], [('*', (*)), ('/', div)], [('^', (^))]]
  where
    level operators inner = chainl1 inner (choice [Apply f <$ char symbol | (symbol, f) <- operators])
    atom = (Number . read <$> munch1 isDigit) +++ between (char '(') (char ')') term

value :: Term -> Integer
value (Number n) = n
value (Apply f a b) = f (value a) (value b)

primes :: [Int]
primes = 2 : filter (\n -> all ((/= 0) . mod n) (takeWhile (\p -> p * p <= n) primes)) [3, 5 ..]

harmonic :: Int -> Float
harmonic n = runST $ do
  total <- newSTRef 0
  forM_ [1 .. n] $ \i -> modifySTRef' total (+ 1 / fromIntegral i)
  readSTRef total

main :: IO ()
main = do
  forM_ ["2^200-(3+4)*5", "7/(2-2)"] $ \text ->
    print (value (fst (head (readP_to_S (term <* eof) text)))) `catch` \e -> print (e :: ArithException)
  let add totals p = Map.insertWith (+) (p `mod` 10) (sqrt (fromIntegral p) :: Double) totals
  forM_ (sortOn snd (Map.toList (foldl' add Map.empty (take 5000 primes)))) $ uncurry (printf "%d %.4f\n")
  boxes <- forM [1000, 20000] $ \n -> do
    box <- newEmptyMVar
    _ <- forkIO (putMVar box $! harmonic n)
    return box
  mapM takeMVar boxes >>= print
